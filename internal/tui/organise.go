package tui

func organiseActions() []*action {
	return section("Organise",
		&action{name: "mark", help: "mark the row", keys: "space", in: inList, needs: aSession, run: func(u *ui) { u.browser.mark() }},
	)
}
