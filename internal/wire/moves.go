package wire

// MovesVersion is the format of moves.json.
const MovesVersion = 1

// Moves is moves.json: the directories under which sessions are filed, whatever their stores say.
type Moves struct {
	Format
	Sessions []Moved `json:"sessions"`
}

// Moved is a session and its move.
type Moved struct {
	Identity
	Move
}

// Move files a session under Cwd for as long as its store, or a copy of it, names one of Was.
type Move struct {
	Was []string `json:"was"`
	Cwd string   `json:"cwd"`
}
