package config

// Hub is the [hub] table.
type Hub struct{}
