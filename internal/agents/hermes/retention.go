package hermes

// RenewRow reopens a session, as resuming it would: the clean-up takes only those that have ended.
func (adapter) RenewRow(table string, row map[string]any) {
	if table == "sessions" {
		row["ended_at"] = nil
	}
}
