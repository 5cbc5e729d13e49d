// Package histories tests that skein loses nothing, by playing random histories against the binary.
//
// In a history an agent appends to, truncates, rewrites, duplicates, moves and erases sessions and subagents,
// also in the middle of a command, while skein keeps, deletes, prunes, restores, pushes, pulls, purges,
// bundles, imports, moves, archives and is killed.
// Every message is one word that no other message has. The test reads the agent's store itself, and holds skein to this:
//
//   - A message that was kept or went to the trash can be restored once the agent has erased everything, unless
//     it was purged or the trash emptied. A kept one can also be found and read, and so can a pushed one on the hub.
//   - A command takes nothing from another session, and nothing that is newer than its plan.
//   - A prune, or an archive by age, takes nothing from a session that is in use.
//   - After an import, a move or an archive, each message that was listed before or is in the bundle can be found and read.
//
// A seed fixes a history's steps. Only the moment at which a signal reaches a running command varies.
// A history that fails is shortened, and printed as a script.
//
//	go test ./internal/dev/histories -seed 17 -histories 1 -v
//	TMPDIR=/dev/shm .ci/postgres go test ./internal/dev/histories -histories 5000 -timeout 1h -v
//	go test ./internal/dev/histories -skein /path/to/another/skein
//
// It runs on Linux. Without PostgreSQL it leaves out the steps that need a hub.
package histories
