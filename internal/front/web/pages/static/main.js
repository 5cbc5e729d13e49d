// What every page does, and the start of each page's own script.

import { startBoard } from "./board.js";
import { startDashboard } from "./dashboard.js";
import { copy, find } from "./dom.js";
import { bind, showHelp } from "./keys.js";
import { startList } from "./list.js";
import { startReader } from "./reader.js";
import { startSearch } from "./search.js";

const year = 365 * 24 * 3600;

/** The choice is a cookie, so that the server can send the page in its colours. Choosing the system's forgets it. */
function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme;
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `skein_theme=${theme}; path=/; samesite=strict; max-age=${theme === system ? 0 : year}`;
}

/** The server makes the pages, so it has to be told when the browser's clock is not its own. */
function followTimeZone() {
  const cookie = `skein_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  const told = () => document.cookie.split("; ").includes(cookie);
  if (Number(document.body.dataset.offset) === -60 * new Date().getTimezoneOffset() || told()) return;
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `${cookie}; path=/; samesite=strict; max-age=${year}`;
  if (told()) location.reload();
}

followTimeZone();
const page = document.body.dataset.page ?? "";
/** @type {Record<string, () => unknown>} */
const starts = { search: startSearch, transcript: startReader, dashboard: startDashboard, figure: startList, board: startBoard };
if (page !== "search") bind(["/"], "Search", () => location.assign("/"));
const started = starts[page]?.();

if (document.getElementById("to-board")) bind(["b"], "Live board", () => location.assign("/live"));
bind(["d"], "Dashboard", () => location.assign("/dashboard"));
bind(["t"], "Light or dark", switchTheme);
bind(["?"], "This help", showHelp);
// Buttons come and go as sessions change, so they cannot hold the listener.
document.addEventListener("click", (event) => {
  const command = event.target instanceof Element && event.target.closest("button[data-command]")?.getAttribute("data-command");
  if (command) copy(command, "command");
});
find("#theme", HTMLElement).addEventListener("click", switchTheme);
find("#show-help", HTMLElement).addEventListener("click", showHelp);
// Without the cookie, the server answers with the form that signs in and leads back here.
find("#signed-out", HTMLElement).addEventListener("click", () => location.reload());
await started;
document.body.dataset.ready = "";
