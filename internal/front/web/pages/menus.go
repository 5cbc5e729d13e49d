package pages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

// maxChoices bounds a menu; a query can name the rest.
const maxChoices = 200

// menu is one filter's choices. The first is to do without it.
type menu struct {
	Key, Label, Chosen string
	Choices            []choice
}

type choice struct{ Value, Label string }

// fixedMenus are the menus without the choices that come from the sessions.
func fixedMenus() []menu {
	return []menu{
		{Key: "agent", Label: "Agent", Choices: []choice{{"", "All agents"}}},
		{Key: "project", Label: "Project", Choices: []choice{{"", "All projects"}}},
		{
			Key:     "date",
			Label:   "Time",
			Choices: []choice{{"", "Any time"}, {"today", "Today"}, {"<7d", "Past week"}, {"<30d", "Past 30 days"}, {">30d", "Older"}},
		},
		{
			Key:     "in",
			Label:   "Search in",
			Choices: []choice{{"", "All text"}, {"title", "Titles"}, {"prompt", "Prompts"}, {"reply", "Replies"}, {"tool", "Tool calls"}},
		},
		{
			Key:   "is",
			Label: "State",
			Choices: []choice{
				{"", "Any state"}, {"live", "Running"}, {"waiting", "Waiting"}, {"working", "Working"}, {"starred", "Starred"}, {"kept", "Kept"},
				{"headless", "Scripted"}, {"subagent", "Subagents"},
			},
		},
		{Key: "match", Label: "Words", Choices: []choice{{"", "Some words"}, {"all", "Every word"}}},
		{
			Key:   "sort",
			Label: "Order",
			Choices: []choice{
				{"", "Best first"}, {"recent", "Newest"}, {"oldest", "Oldest"}, {"messages", "Longest"},
				{"cost", "Costliest"}, {"title", "By title"},
			},
		},
	}
}

func (p *pages) menus(r *request) ([]menu, error) {
	menus := fixedMenus()
	for i, by := range []skein.Grouping{skein.ByAgent, skein.ByProject} {
		list, err := r.view.Groups(r.Context(), by, skein.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, g := range list.Groups[:min(len(list.Groups), maxChoices)] {
			label, folder := splitPath(p.nameOf(scope{by: by, key: g.Key}))
			if folder != "" {
				label += " (" + present.ClipLeft(folder, 32) + ")"
			}
			menus[i].Choices = append(menus[i].Choices, choice{strings.TrimPrefix(g.Filter, string(by)+":"), label})
		}
		// In order of last use, they would move in an open menu.
		slices.SortFunc(menus[i].Choices[1:], func(a, b choice) int {
			return cmp.Or(cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)), cmp.Compare(a.Value, b.Value))
		})
	}
	for i := range menus {
		m := &menus[i]
		m.Chosen = r.FormValue(m.Key)
		if !slices.ContainsFunc(m.Choices, func(c choice) bool { return c.Value == m.Chosen }) {
			m.Choices = append(m.Choices, choice{m.Chosen, present.Line(m.Chosen)})
		}
	}
	return menus, nil
}
