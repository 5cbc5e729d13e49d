package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skein-cli/skein/internal/base/settings"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/render/present"
)

const jobName = "skein-keep"

// schedule is a job of the system's scheduler: the commands that start, find and stop it, or else its line in a crontab.
type schedule struct {
	Start    []string `json:"start,omitempty"`
	Find     []string `json:"find,omitempty"`
	Stop     []string `json:"stop,omitempty"`
	CronLine string   `json:"cron_line,omitempty"`
}

func (s *schedule) describe(command []string) string {
	if s.CronLine != "" {
		return "crontab: " + s.CronLine
	}
	return strings.Join(command, " ")
}

// scheduler returns the files and the job that run skein index every day at noon.
func (r *run) scheduler(program string) ([]settings.Edit, *schedule, error) {
	switch {
	case r.Setup.Env.OS == "darwin":
		return r.launchd(program)
	case r.Setup.Env.OS == "windows":
		return nil, &schedule{
			Start: []string{"schtasks", "/Create", "/F", "/SC", "DAILY", "/ST", "12:00", "/TN", jobName, "/TR", `"` + program + `" index`},
			Find:  []string{"schtasks", "/Query", "/TN", jobName},
			Stop:  []string{"schtasks", "/Delete", "/F", "/TN", jobName},
		}, nil
	case r.succeeds("systemctl", "--user", "show-environment"):
		return r.systemd(program)
	case r.Setup.LookPath("crontab") != "":
		return nil, r.cron(program), nil
	}
	return nil, nil, errors.New("there is neither a systemd for this user nor crontab")
}

func (r *run) systemd(program string) ([]settings.Edit, *schedule, error) {
	quote := func(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }
	service := "[Unit]\nDescription=Bring skein's copies of agent sessions up to date\n\n[Service]\nType=oneshot\nNice=10\n"
	for _, name := range r.variables() {
		service += "Environment=" + quote(name+"="+r.Setup.Env.Vars[name]) + "\n"
	}
	service += "ExecStart=" + quote(program) + " index\n"
	const timer = "[Timer]\nOnCalendar=12:00\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
	unit := filepath.Join(r.Setup.Env.ConfigHome(), "systemd", "user", jobName)
	return []settings.Edit{{Path: unit + ".service", Value: service}, {Path: unit + ".timer", Value: timer}}, &schedule{
		Start: []string{"systemctl", "--user", "enable", "--now", jobName + ".timer"},
		Find:  []string{"systemctl", "--user", "is-enabled", jobName + ".timer"},
		Stop:  []string{"systemctl", "--user", "disable", "--now", jobName + ".timer"},
	}, nil
}

const plist = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array><string>%s</string><string>index</string></array>
  <key>EnvironmentVariables</key><dict>%s</dict>
  <key>StartCalendarInterval</key><dict><key>Hour</key><integer>12</integer><key>Minute</key><integer>0</integer></dict>
  <key>ProcessType</key><string>Background</string>
</dict></plist>
`

func (r *run) launchd(program string) ([]settings.Edit, *schedule, error) {
	var variables string
	for _, name := range r.variables() {
		variables += "<key>" + name + "</key><string>" + html.EscapeString(r.Setup.Env.Vars[name]) + "</string>"
	}
	path := filepath.Join(r.Setup.Env.Home, "Library", "LaunchAgents", jobName+".plist")
	domain := fmt.Sprint("gui/", os.Getuid())
	return []settings.Edit{{Path: path, Value: fmt.Sprintf(plist, jobName, html.EscapeString(program), variables)}}, &schedule{
		Start: []string{"launchctl", "bootstrap", domain, path},
		Find:  []string{"launchctl", "print", domain + "/" + jobName},
		Stop:  []string{"launchctl", "bootout", domain + "/" + jobName},
	}, nil
}

func (r *run) cron(program string) *schedule {
	var command string
	for _, name := range r.variables() {
		command += name + "=" + present.ShellWord(r.Setup.Env.Vars[name]) + " "
	}
	command += present.ShellWord(program) + " index >/dev/null"
	return &schedule{CronLine: "0 12 * * * " + strings.ReplaceAll(command, "%", `\%`) + " # " + jobName}
}

func (r *run) start(s *schedule) error {
	if s.CronLine == "" {
		_, err := r.command("", s.Start...)
		return err
	}
	return r.editCrontab(func(lines []string) []string { return append(lines, s.CronLine) })
}

func (r *run) stop(s *schedule) error {
	if s.CronLine == "" {
		_, err := r.command("", s.Stop...)
		return err
	}
	return r.editCrontab(func(lines []string) []string {
		return slices.DeleteFunc(lines, func(line string) bool { return line == s.CronLine })
	})
}

func (r *run) isRunning(s *schedule) bool {
	if s.CronLine == "" {
		return r.succeeds(s.Find...)
	}
	lines, err := r.crontab()
	return err != nil || slices.Contains(lines, s.CronLine)
}

// crontab takes no other failure for an empty table, since writing would then wipe the person's.
func (r *run) crontab() ([]string, error) {
	table, err := r.command("", "crontab", "-l")
	if err != nil && !strings.Contains(err.Error(), "no crontab") {
		return nil, err
	}
	if table == "" {
		return nil, nil
	}
	return strings.Split(strings.TrimSuffix(table, "\n"), "\n"), nil
}

func (r *run) editCrontab(edit func(lines []string) []string) error {
	lines, err := r.crontab()
	if err != nil {
		return err
	}
	_, err = r.command(strings.Join(append(edit(lines), ""), "\n"), "crontab", "-")
	return err
}

func (r *run) succeeds(argv ...string) bool {
	_, err := r.command("", argv...)
	return err == nil
}

// command returns a program's output, or fails with its own words.
func (r *run) command(stdin string, argv ...string) (string, error) {
	if len(argv) == 0 || r.Setup.LookPath(argv[0]) == "" {
		return "", fmt.Errorf("%q is not on PATH", argv[:min(1, len(argv))])
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.ctx, r.Setup.LookPath(argv[0]), argv[1:]...)
	cmd.Env = append(slices.Clip(r.Setup.Environ), "LC_ALL=C")
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %s", argv[0], cmp.Or(launch.LastWords(stderr.Bytes()), err.Error()))
	}
	return string(output), nil
}
