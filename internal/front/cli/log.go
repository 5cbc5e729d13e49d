package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
)

func (a *app) logCommand() *cobra.Command {
	var o skein.WorkLogOptions
	cmd := &cobra.Command{
		Use:   "log [query]",
		Short: "Write a stand-up note of what got done",
		Long: `Write, in Markdown and by project, what was asked, changed, committed and left open
in a period, and what it cost. Nothing from before or after the period is in it.
No model is asked, and keys, tokens and passwords are masked.`,
		Example: "  skein log\n  skein log --since 7d project:shop\n  skein log --since yesterday --until yesterday --json",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			o.Query += queryOf(args)
			o.Agents = a.agents
			log, err := c.WorkLog(ctx, o)
			if err != nil {
				return err
			}
			return answerRows(a, log, log.Projects, log.Meta, func() {
				a.page()
				a.printf("%s", strings.TrimSuffix(log.Markdown, "\n"))
			})
		}),
		Annotations: map[string]string{extraOutputs: "md"},
	}
	a.takesQuery(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Since, "since", "", "from this `date` on: yesterday (the default), today, 2026-03-02, 2026-03 or 7d")
	flags.StringVar(&o.Until, "until", "", "up to and including this `date`; alone, it is the whole period")
	flags.StringVar(&o.Timezone, "timezone", "", "count days in this `zone`, such as UTC or Europe/Paris")
	cwdFlag(cmd, &o.Query)
	return cmd
}
