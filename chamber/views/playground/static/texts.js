// Where the editor's text comes from and goes: the named file, the bundled procedures, and the user's drafts.
// The first edit of a file or an example begins a new draft, so that starting from another never loses one.

import { ask } from "./api.js";
import { $, complain, download, fill, html, notify, option } from "./dom.js";
import * as editor from "./editor.js";
import { Memory } from "./memory.js";

const FILE = "/file";
const DRAFT = "/draft/";

const opened = await ask("open");
export const memory = new Memory(opened.key ?? "");
let file = opened.file;
const examples = opened.examples ?? [];
let source; // FILE, an example's name, or a draft's id
// The stem of downloads, the version of the file that a save may replace, and whether the text began as that file.
let current = { name: "procedure", version: undefined, own: false };
let onChange = () => {};

export const name = () => current.name;

/** `handler` is told of every change, with the menu's value if the text was just chosen from it. */
export function connect(handler) {
  onChange = handler;
}

function take(wanted) {
  const draft = memory.drafts.find(({ id }) => id === wanted);
  const example = examples.find(({ name }) => name === wanted);
  const found = draft ?? (wanted === FILE ? file : example);
  if (!found) return false;
  source = wanted;
  current = {
    name: found.stem ?? found.name,
    version: found.version ?? file?.version,
    own: found.own ?? wanted === FILE,
  };
  editor.setText(found.text);
  return true;
}

function showMenu() {
  const when = (id) =>
    new Date(Number(id.slice(DRAFT.length))).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  const drafts = memory.drafts.map(({ id, name }) => option(id, `my ${name}, ${when(id)}`));
  fill(
    $("start"),
    file && option(FILE, file.name),
    drafts.length > 0 && html("optgroup", { label: "What I typed" }, drafts),
    html(
      "optgroup",
      { label: "Bundled" },
      examples.map(({ name }) => option(name)),
    ),
  );
  $("start").value = source;
}

const unsaved = () => Boolean(file) && editor.text() !== file.text.replace(/\r\n?/g, "\n");

function changed(chosen) {
  $("save").classList.toggle("primary", unsaved());
  document.title = `${unsaved() ? "• " : ""}${file?.name ?? current.name} – chamber playground`;
  memory.settings = { ...memory.settings, source };
  onChange(chosen);
}

editor.onEdit(() => {
  const fresh = !source?.startsWith(DRAFT);
  if (fresh) source = DRAFT + Date.now();
  memory.keep(source, { ...current, text: editor.text() });
  if (fresh) showMenu();
  changed();
});

$("start").addEventListener("change", async () => {
  const wanted = $("start").value;
  if (wanted === FILE) {
    const answer = await ask("open");
    if (answer.problems) complain(answer.problems);
    if ($("start").value !== FILE) return;
    file = answer.file ?? file;
  }
  if (take(wanted)) changed(wanted);
  else showMenu();
});

async function save() {
  if (!current.own && !confirm(`This text did not begin as ${file.name}. Replace the file with it?`)) return;
  const [text, from] = [editor.text(), source];
  const answer = await ask("save", { text, version: current.version });
  if (answer.problems) return complain(answer.problems);
  file = { ...file, text, version: answer.version };
  current.version = answer.version;
  if (editor.text() === text) {
    memory.keep(from, null);
    [source, current] = [FILE, { name: file.stem, version: file.version, own: true }];
  } else if (source.startsWith(DRAFT)) {
    memory.keep(source, { ...current, text: editor.text() });
  }
  showMenu();
  changed();
  notify(`Saved ${file.name}.`);
}

const getText = () =>
  download(`${current.name}.brown`, new Blob([editor.text()], { type: "application/octet-stream" }));
$("get-text").addEventListener("click", getText);
$("save").addEventListener("click", save);
document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (file ? save : getText)();
});

if (opened.problems) complain(opened.problems);
take(memory.settings.source) || take(file ? FILE : opened.example);
$("text").disabled = false;
$("save").textContent = `Save ${file?.name}`;
$("save").hidden = !file;
if (unsaved()) {
  const since = current.version === file.version ? "" : " The file has been changed since.";
  notify(`This is the text that you had here last, not ${file.name} as it is saved.${since}`, { stays: true });
}
showMenu();
changed();
