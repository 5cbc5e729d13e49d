package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/session"
)

type object = map[string]any

// Import writes what "opencode export" would. The agent files it under the directory it runs in.
func (a adapter) Import(r agent.ImportRequest) (agent.ImportPlan, error) {
	random := (strings.ReplaceAll(r.NewID(), "-", "") + strings.Repeat("0", 14))[:14]
	// An id holds 48 bits of time and counter: inverted for sessions, so that the newest sorts first.
	id := fmt.Sprintf("ses_%012x%s", ^(r.Now.UnixMilli()<<12)&(1<<48-1), random)
	created := r.Now
	var messages []object
	var parent string
	for i, m := range r.Messages {
		// These sort below any id that the agent will generate, so the next prompt comes last.
		suffix := fmt.Sprintf("%012x%s", i+1, random)
		at := m.Time.UnixMilli()
		info := object{"id": "msg_" + suffix, "sessionID": id, "role": m.Role, "agent": "build", "time": object{"created": at}}
		if m.Role == session.RoleUser {
			parent, info["model"] = "msg_"+suffix, object{"providerID": importedModel, "modelID": importedModel}
		} else {
			maps.Copy(info, object{
				"parentID": parent, "time": object{"created": at, "completed": at}, "mode": "build", "finish": "stop",
				"path": object{"cwd": r.Cwd, "root": r.Cwd}, "providerID": importedModel, "modelID": importedModel,
				"cost": 0, "tokens": object{"input": 0, "output": 0, "reasoning": 0, "cache": object{"read": 0, "write": 0}},
			})
		}
		part := object{"id": "prt_" + suffix, "sessionID": id, "messageID": info["id"], "type": "text", "text": m.Text}
		messages = append(messages, object{"info": info, "parts": []object{part}})
		if m.Time.Before(created) { // or it would read as a fork's copy
			created = m.Time
		}
	}
	data, err := json.Marshal(object{"messages": messages, "info": object{
		"id": id, "slug": "imported-" + random[:6], "projectID": "global", "directory": r.Cwd, "title": cmp.Or(r.Title, "Imported session"),
		"version": a.Info().Recorded, "time": object{"created": created.UnixMilli(), "updated": r.Now.UnixMilli()},
	}})
	path := filepath.Join(r.TempDir, "session.json")
	c := a.command(databaseIn(r.Root), "import", path)
	c.Dir = r.Cwd
	return agent.ImportPlan{ID: id, Files: []agent.File{{Path: path, Data: data}}, Command: &c}, err
}

const importedModel = "imported"
