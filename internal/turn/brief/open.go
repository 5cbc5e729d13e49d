package brief

// Tasks returns the agent's own to-dos that are not done, each after its status. They are not redacted.
func (d *Digest) Tasks() []string { return d.tasks.open() }
