package agent

import (
	"context"
	"time"

	"github.com/skein-cli/skein/session"
)

// Target is a session as skein last read it.
type Target struct {
	ID     string // native id
	Ref    Ref
	Header Header
}

// Command is a run of the agent's own program, with no shell between.
type Command struct {
	// Args follow the program, which skein finds from [Info.Programs] or its configuration.
	Args []string
	// ExtraAt is where in Args the person's own arguments go; 0 for the end, or before a "--".
	ExtraAt int `json:"-"`
	// Dir is the working directory; empty for the session's own.
	Dir string
	// Env is added to the environment, such as the variable that selects a profile.
	Env   map[string]string
	Stdin string
	// Note is shown to the person before the command runs.
	Note string
}

// Request is a call to a cloud agent's API. Header values are secret.
type Request struct {
	Method string
	URL    string
	Header map[string]string
	Body   []byte
}

// Unsupported is the error of a plan that this session cannot carry out.
type Unsupported struct {
	Reason     string
	Suggestion string
}

func (e *Unsupported) Error() string { return e.Reason }

// Resumer opens a session in the agent's own interface.
type Resumer interface {
	Resume(t Target, o ResumeOptions) (Command, error)
}

// ResumeOptions are what the person asked for.
type ResumeOptions struct {
	// AutoApprove is set only if the agent has an [Info.AutoApprove].
	AutoApprove bool
	// Fork asks for a new session with this one's history. An agent that cannot returns [Unsupported].
	Fork bool
	// Cwd is the directory that the agent will start in.
	Cwd string
}

// Sender runs one turn without a terminal.
type Sender interface {
	Send(r SendRequest) (SendPlan, error)
}

// SendRequest describes one headless turn.
type SendRequest struct {
	// Target is nil for a new session, which belongs under Root.
	Target *Target
	Root   Root
	Cwd    string
	Prompt string
	// PromptFile is a private file that will hold Prompt while the agent runs.
	PromptFile string
	// NewID is a fresh UUID, for agents that let the caller choose the id.
	NewID       string
	AutoApprove bool
	Fork        bool
}

// SendPlan is either a Command or a Request.
type SendPlan struct {
	Command Command
	Request *Request
	// ID is the native id of the session that will grow, if it is known beforehand.
	ID string
	// FindID picks a new session's native id out of the agent's output, or a response body given as stdout.
	FindID func(stdout, stderr []byte) string
	// AlwaysApproves reports that this mode runs tools without asking, so the person must have asked for that.
	AlwaysApproves bool
}

// Importer writes a conversation as a session that the agent can resume.
type Importer interface {
	Import(r ImportRequest) (ImportPlan, error)
}

// ImportRequest is a conversation to be handed to the agent.
type ImportRequest struct {
	Root  Root
	Cwd   string
	Title string
	// Messages are plain text, alternate between user and assistant, start with
	// the user and end with the assistant. Their times are current and increase.
	Messages []session.Message
	Now      time.Time
	// NewID returns a fresh UUID on each call.
	NewID func() string
	// TempDir is a private folder, removed afterwards, for files that only Command needs.
	TempDir string
}

// ImportPlan writes Files, none of which may exist, then runs Command if there is one.
type ImportPlan struct {
	Files   []File
	Command *Command
	// ID is the new session's native id, or FindID picks it out of the command's output.
	ID     string
	FindID func(stdout, stderr []byte) string
}

// File is a file to create under the root or the temporary folder.
type File struct {
	Path string
	Data []byte
}

// Owner says what a session consists of. One answer serves delete, restore and kept copies.
type Owner interface {
	Holdings(ctx context.Context, t Target) (Holdings, error)
}

// Holdings is everything that belongs to one session and to no other, in every
// layout that holds it. Subagent sessions are asked separately. It never names credentials.
type Holdings struct {
	// Base is the folder that every path must stay inside; empty for the root's.
	Base string
	// Paths are files and folders that the session owns outright; missing ones are ignored.
	// Those that make the session appear in a listing come first.
	Paths []string
	// SecretLine, if set, picks the lines of the files under Paths that may hold credentials.
	// They are left out of every copy; the agent can resume without them.
	SecretLine func(line []byte) bool
	// Private are those of Paths that hold an environment or commands to run. They never pass between machines.
	Private []string
	// Rows are its rows in shared databases, those that others refer to first.
	Rows []Rows
	// Entries are its parts of shared files.
	Entries []Entries
	// Command or Request, if set, is how the agent itself deletes. It runs in place of
	// removing Rows. Without Rows or Paths to put back, such a delete cannot be undone.
	Command *Command
	Request *Request
	// ReadOnly, if set, is why skein must not delete or restore the session. It can still be copied.
	ReadOnly *Unsupported
	// Remains says, a sentence each, what a delete leaves behind.
	Remains []string
}

// Rows selects rows of one SQLite table.
type Rows struct {
	Database string
	Table    string
	Where    string // an SQL condition with ? for each of Args
	Args     []any
	// Omit names columns that may hold secrets. They are never copied, and are restored with their defaults.
	Omit []string
	// Private marks rows that mean nothing on another machine, and so never pass to one.
	Private bool
}

// Entries selects parts of a file that other sessions share.
type Entries struct {
	Path string
	// In is nil for the file's lines. Otherwise the file is one JSON document, and In is the
	// keys that lead to the array or object whose members are meant; empty for the top level.
	In []string
	// Match picks the session's own: by the line or the member's JSON, and an object member's key.
	Match func(key string, value []byte) bool
}

// Relocator files a session under another directory: it has come from another machine, or its project has moved.
// Without it, such a session can be resumed only in the directory that it had there.
type Relocator interface {
	Relocate(r RelocateRequest) (Relocation, error)
}

// RelocateRequest is made for a session, and before it for each of its subagents.
type RelocateRequest struct {
	// Target lies in a scratch store of its own. What an [Owner] then names there is copied to Store.
	Target Target
	Store  Root
	// From is the session's directory so far, and To its new one. They can be equal.
	From, To string
}

// Relocation changes the scratch store, in this order. Paths that do not exist are ignored.
type Relocation struct {
	// Edit is given each line of Logs in turn, with its ending, and returns what replaces it.
	Logs []string
	Edit func(line []byte) []byte
	// Updates change rows. Of a session from another machine, the scratch store has only the database that lists it.
	Updates []Update
	// Moves gives files and folders their new paths. One whose new path is empty is left out.
	Moves map[string]string
	// Files are created in the real store, unless they exist.
	Files []File
}

// Update gives some rows new values, by column.
type Update struct {
	Rows Rows
	Set  map[string]any
}

// ProjectOwner says what an agent has of a directory besides its sessions, so that a move can take it along.
type ProjectOwner interface {
	// ProjectFolders returns folders under root, whether or not they exist, in the same order for every dir.
	ProjectFolders(root Root, dir string) []string
}

// StoreMaker has an agent make its empty database, which a session from another machine needs.
type StoreMaker interface {
	// MakeStore returns a command that calls no model.
	MakeStore(root Root) Command
}
