package kit

import (
	"slices"

	"github.com/skein-cli/skein/agent"
)

// recentRows is how many rows a Tree remembers between reads.
const recentRows = 48

// Tree follows a log whose rows name their parent, and finds the messages that
// rewinds left behind. Keep it in a fold's state: it saves only the latest rows,
// and asks for a reread when a branch starts further back.
type Tree struct {
	Recent []treeRow
	Rows   int

	// whole is complete only when this read began at the first row.
	whole map[uint64]int32
	// The live branch is the messages up to each row's end, less what was abandoned then.
	branches []treeBranch
	partial  bool
	started  bool
}

type treeRow struct {
	ID  uint64
	End int32 // messages up to and including this row
}

// treeBranch is the state of the live branch from message From on.
type treeBranch struct {
	from      int32
	abandoned []agent.Span
}

// Rewind makes parent the tip of the live branch, so that the messages since are
// abandoned. Call it before adding a row's messages, and only for rows that can
// start a branch, such as prompts. A parent that was never written changes nothing.
func (t *Tree) Rewind(sink agent.Sink, parent string) error {
	t.start()
	if parent == "" {
		return nil
	}
	id := Hash(parent)
	if t.partial {
		i := slices.IndexFunc(t.Recent, func(r treeRow) bool { return r.ID == id })
		if i >= 0 && int(t.Recent[i].End) == sink.Len() {
			return nil
		}
		return agent.ErrReread
	}
	if end, ok := t.whole[id]; ok {
		t.RewindTo(sink, int(end))
	}
	return nil
}

// RewindTo makes message end the tip of the live branch; 0 abandons everything so far.
// It returns false, having done nothing, if the log must be read from the start for that.
func (t *Tree) RewindTo(sink agent.Sink, end int) bool {
	if t.start(); end >= sink.Len() {
		return true
	}
	if t.partial {
		return false
	}
	var abandoned []agent.Span
	for _, b := range t.branches {
		if int(b.from) <= end {
			abandoned = b.abandoned
		}
	}
	abandoned = append(slices.Clone(abandoned), agent.Span{First: end + 1, Last: sink.Len()})
	t.branches = append(t.branches, treeBranch{int32(sink.Len() + 1), abandoned})
	sink.Header().Abandoned = abandoned
	return true
}

// Add records a row, after its messages were added.
func (t *Tree) Add(sink agent.Sink, id string) {
	if t.start(); id == "" {
		return
	}
	row := treeRow{Hash(id), int32(sink.Len())}
	if t.Rows++; len(t.Recent) == recentRows {
		t.Recent = slices.Delete(t.Recent, 0, 1)
	}
	if t.Recent = append(t.Recent, row); !t.partial {
		t.whole[row.ID] = row.End
	}
}

func (t *Tree) start() {
	if !t.started {
		t.started, t.partial, t.whole = true, t.Rows > 0, map[uint64]int32{}
	}
}
