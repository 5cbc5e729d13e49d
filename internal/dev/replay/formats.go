package replay

import "strings"

// format is how one agent records its work. Files are named from the session's folder.
type format struct {
	agent, shell, command string
	forks                 bool

	path  func(s *session) string
	open  func(s *session)
	say   func(s *session, role, text string)
	call  func(s *session, tool string, input any, output string, denied bool)
	edit  func(s *session, file string, e edit, denied bool)
	write func(s *session, file string, lines []string, isNew bool)
}

var formats = []format{claude, codex, gemini, pi}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func claudeRecord(s *session, role string, content any) {
	id := s.uuid()
	s.add(object{
		"type": role, "uuid": id, "parentUuid": either[any](s.last == "", nil, s.last), "cwd": s.cwd,
		"message": object{"id": "msg_" + id, "role": role, "content": content},
	})
	s.last = id
}

var claude = format{
	agent: "claude", shell: "Bash", command: "command", forks: true,
	path: func(s *session) string { return ".claude/projects/replayed/" + s.id + ".jsonl" },
	open: func(s *session) { s.add(object{"type": "queue-operation"}) },
	say:  func(s *session, role, text string) { claudeRecord(s, role, []object{{"type": "text", "text": text}}) },
	call: func(s *session, tool string, input any, output string, denied bool) {
		id := s.uuid()
		output = either(denied, "The user doesn't want to proceed with this tool use.", output)
		claudeRecord(s, "assistant", []object{{"type": "tool_use", "id": id, "name": tool, "input": input}})
		claudeRecord(s, "user", []object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": denied}})
	},
	edit: func(s *session, file string, e edit, denied bool) {
		file = s.cwd + "/" + file
		input := object{"file_path": file, "old_string": e.before(), "new_string": e.after()}
		s.call(s, "Edit", input, "The file "+file+" has been updated.", denied)
	},
	write: func(s *session, file string, lines []string, isNew bool) {
		file = s.cwd + "/" + file
		output := either(isNew, "File created successfully at: "+file, "The file "+file+" has been updated.")
		s.call(s, "Write", object{"file_path": file, "content": joined(lines)}, output, false)
	},
}

func codexItem(s *session, payload object) {
	s.add(object{"type": "response_item", "payload": payload})
}

func marked(mark string, lines []string) string {
	return either(lines == nil, "", mark+strings.Join(lines, "\n"+mark)+"\n")
}

func codexPatch(s *session, patch string, denied bool) {
	s.call(s, "apply_patch", "*** Begin Patch\n"+patch+"*** End Patch", "Success. Updated the following files:\n", denied)
}

var codex = format{
	agent: "codex", shell: "exec_command", command: "cmd",
	path: func(s *session) string {
		return ".codex/sessions/" + s.began.Format("2006/01/02/rollout-2006-01-02T15-04-05-") + s.id + ".jsonl"
	},
	open: func(s *session) {
		s.add(object{"type": "session_meta", "payload": object{"id": s.id, "timestamp": s.began, "cwd": s.cwd, "source": "cli"}})
	},
	say: func(s *session, role, text string) {
		content := []object{{"type": either(role == "user", "input_text", "output_text"), "text": text}}
		codexItem(s, object{"type": "message", "role": role, "content": content})
		s.add(object{"type": "event_msg", "payload": object{"type": either(role == "user", "user_message", "agent_message"), "message": text}})
	},
	call: func(s *session, tool string, input any, output string, denied bool) {
		id := s.uuid()
		output = either(denied, "patch rejected by user", "Exit code: 0\nWall time: 0 seconds\nOutput:\n"+output)
		if tool == "apply_patch" {
			codexItem(s, object{"type": "custom_tool_call", "call_id": id, "name": tool, "input": input})
			codexItem(s, object{"type": "custom_tool_call_output", "call_id": id, "output": output})
		} else {
			codexItem(s, object{"type": "function_call", "call_id": id, "name": tool, "arguments": string(encoded(input))})
			codexItem(s, object{"type": "function_call_output", "call_id": id, "output": output})
		}
	},
	edit: func(s *session, file string, e edit, denied bool) {
		lines := marked(" ", e.above) + marked("-", e.old) + marked("+", e.new) + marked(" ", e.below)
		codexPatch(s, "*** Update File: "+file+"\n@@\n"+lines, denied)
	},
	write: func(s *session, file string, lines []string, _ bool) {
		codexPatch(s, "*** Add File: "+file+"\n"+marked("+", lines), false)
	},
}

var gemini = format{
	agent: "gemini", shell: "run_shell_command", command: "command",
	path: func(s *session) string {
		s.store(".gemini/tmp/"+s.id+"/.project_root", []byte(s.cwd))
		return ".gemini/tmp/" + s.id + "/chats/session-" + s.began.Format("2006-01-02T15-04-") + s.id[:8] + ".jsonl"
	},
	open: func(s *session) {
		s.records = []object{{"sessionId": s.id, "projectHash": s.id, "startTime": s.began, "kind": "main"}}
	},
	say: func(s *session, role, text string) {
		s.add(object{"id": s.uuid(), "type": either(role == "user", role, "gemini"), "content": text})
	},
	call: func(s *session, tool string, input any, output string, denied bool) {
		id := s.uuid()
		response := either(denied, object{"error": "[Operation Cancelled] Reason: User denied execution."}, object{"output": output})
		s.add(object{"id": s.uuid(), "type": "gemini", "content": "", "toolCalls": []object{{
			"id": id, "name": tool, "args": input, "status": either(denied, "cancelled", "success"), "timestamp": s.tick(),
			"result": []object{{"functionResponse": object{"id": id, "name": tool, "response": response}}},
		}}})
	},
	edit: func(s *session, file string, e edit, denied bool) {
		input := object{"file_path": file, "old_string": e.before(), "new_string": e.after()}
		s.call(s, "replace", input, "Successfully modified file: "+file+" (1 replacements).", denied)
	},
	write: func(s *session, file string, lines []string, isNew bool) {
		output := either(isNew, "Successfully created and wrote to new file: ", "Successfully overwrote file: ") + file
		s.call(s, "write_file", object{"file_path": s.cwd + "/" + file, "content": joined(lines)}, output, false)
	},
}

func piMessage(s *session, message object) {
	id := s.uuid()[:8]
	s.add(object{"type": "message", "id": id, "parentId": either[any](s.last == "", nil, s.last), "message": message})
	s.last = id
}

var pi = format{
	agent: "pi", shell: "bash", command: "command",
	path: func(s *session) string {
		return ".pi/agent/sessions/--replayed--/" + s.began.Format("2006-01-02T15-04-05-000Z_") + s.id + ".jsonl"
	},
	open: func(s *session) { s.add(object{"type": "session", "version": 3, "id": s.id, "cwd": s.cwd}) },
	say: func(s *session, role, text string) {
		piMessage(s, object{"role": role, "content": []object{{"type": "text", "text": text}}})
	},
	call: func(s *session, tool string, input any, output string, denied bool) {
		id := s.uuid()
		content := []object{{"type": "text", "text": either(denied, "Blocked by user", output)}}
		piMessage(s, object{"role": "assistant", "content": []object{{"type": "toolCall", "id": id, "name": tool, "arguments": input}}})
		piMessage(s, object{"role": "toolResult", "toolCallId": id, "toolName": tool, "content": content, "isError": denied})
	},
	edit: func(s *session, file string, e edit, denied bool) {
		input := object{"path": file, "edits": []object{{"oldText": e.before(), "newText": e.after()}}}
		s.call(s, "edit", input, "Successfully replaced 1 block(s) in "+file+".", denied)
	},
	write: func(s *session, file string, lines []string, _ bool) {
		s.call(s, "write", object{"path": file, "content": joined(lines)}, "Successfully wrote to "+file, false)
	},
}
