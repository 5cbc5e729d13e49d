package wire

import "github.com/skein-cli/skein/session"

// Analyser looks words up in the segments that a [Builder] makes. The two go together:
// a hub's terms stay as they were pushed, so its queries must be analysed as they were then.
type Analyser struct{}

// Searchable calls visit with each text by which a message can be found.
func Searchable(m *session.Message, visit func(Field, string)) {
	switch {
	case m.Tool != nil:
		for _, file := range m.Tool.Files {
			visit(FieldFile, file)
		}
		visit(FieldTool, m.Text)
		if m.Kind == session.KindToolCall {
			visit(FieldTool, m.Tool.Name)
		}
	case m.Kind == session.KindImage:
	case m.Role == session.RoleUser:
		visit(FieldPrompt, m.Text)
	case m.Kind == session.KindThinking:
		visit(FieldThinking, m.Text)
	case m.Role == session.RoleAssistant:
		visit(FieldReply, m.Text)
	default:
		visit(FieldSystem, m.Text)
	}
}
