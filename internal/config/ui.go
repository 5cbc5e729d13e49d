package config

// UI is the [ui] table.
type UI struct{}
