package agent

// Retention describes an agent's own clean-up.
type Retention struct {
	Days    int    // the default age at which a session is erased
	Setting string // the setting that changes it, and its file
}

// RetentionReader tells what the agent's clean-up is set to.
type RetentionReader interface {
	// RetentionDays returns 0 if the clean-up is off, and false if the default applies.
	RetentionDays(root Root) (days int, set bool)
}

// FileRenewer saves a restored session from a clean-up that judges its age by what its main
// file says. Every restored file has a fresh modification time, which is all that others need.
type FileRenewer interface {
	// RenewFile returns the file with its last activity set to now.
	RenewFile(name string, data []byte) []byte
}

// RowRenewer is a [FileRenewer] for an agent that judges by its rows.
type RowRenewer interface {
	// RenewRow changes a row that is about to be inserted.
	RenewRow(table string, row map[string]any)
}
