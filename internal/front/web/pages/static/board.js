// The board of running sessions.

import { findAll, toast } from "./dom.js";
import { bind } from "./keys.js";
import { startList } from "./list.js";

function copyAttachCommand() {
  const [row] = findAll(".row:focus-within");
  const [button] = row ? findAll(".attach", row) : [];
  if (button) button.click();
  else toast(row ? "This session is in no tmux pane" : "Select a session first");
}

export function startBoard() {
  const started = startList();
  bind(["a"], "Copy the command that goes to its tmux pane", copyAttachCommand);
  return started;
}
