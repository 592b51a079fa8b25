// Joins the parts: an edit is read, a procedure without mistakes is drawn and run, and all of it is remembered.

import { Animal } from "./animals.js";
import { Question, ask } from "./api.js";
import { $, complain, download, fill, html, notify, option, problemItem } from "./dom.js";
import * as editor from "./editor.js";
import * as plots from "./plots.js";
import * as session from "./session.js";

const [FILE, TYPED] = ["/file", "/typed"]; // beside the examples' names, in the menu
const [reading, drawing, running] = ["read", "timeline", "run"].map((task) => new Question(task));

const opened = await ask("open");
const storageKey = `chamber:${opened.key}`;
const kept = recall();
let file = opened.file;
// `typed` outlives a look at the examples. `version` is that of the file when the text was last taken from it.
let state = { source: file ? FILE : opened.example, name: file?.stem ?? opened.example, typed: null, ...kept };
let animals = [];
let view = { group: "", session: 0 }; // session 0 is the last, however many there are
let charts = [];
let you = null;
let sound = false; // whether the text is free of mistakes

const lineFeeds = (text) => text.replace(/\r\n?/g, "\n");

function recall() {
  try {
    return JSON.parse(localStorage.getItem(storageKey)) ?? {};
  } catch {
    return {};
  }
}

function remember() {
  if (animals.length) Object.assign(state, { animals: animals.map((animal) => animal.choice), seed: $("seed").value });
  try {
    localStorage.setItem(storageKey, JSON.stringify(state));
  } catch {
    if (!remember.warned) notify("This browser is not keeping your text. Download it before you leave.", { stays: true });
    remember.warned = true;
  }
}

function request() {
  const choices = animals.map((animal) => animal.choice).filter(Boolean);
  return { text: editor.text(), name: state.name, animals: choices, seed: $("seed").value, ...view };
}

async function read() {
  sound = false;
  drawing.withdraw();
  running.withdraw();
  $("results").setAttribute("aria-busy", true);
  const answer = await reading.ask(request());
  if (!answer) return;
  editor.show(answer);
  sound = Boolean(answer.explanation);
  document.body.classList.toggle("mistaken", !sound);
  for (const button of document.querySelectorAll("[data-download], #watch, #be")) {
    button.setAttribute("aria-disabled", !sound);
  }
  if (!sound) return $("results").setAttribute("aria-busy", false);
  run();
  drawTimeline();
  fill($("explanation"), answer.explanation.map((paragraph) => html("p", {}, paragraph)));
  session.refit(answer.apparatus);
}

async function drawTimeline() {
  const answer = await drawing.ask(request());
  if (!answer) return;
  $("timeline").hidden = $("enlarge").hidden = !answer.image;
  $("no-timeline").hidden = Boolean(answer.image);
  if (answer.image) $("timeline").src = answer.image;
  else $("no-timeline").textContent = `No time-line: ${answer.problems[0].message}.`;
}

async function run() {
  remember();
  if (!sound || !animals.length) return;
  $("results").setAttribute("aria-busy", true);
  const answer = await running.ask(request());
  if (!answer) return;
  fill($("trouble"), answer.problems.map((problem) => problemItem(problem)));
  $("command").textContent = answer.command ?? "";
  $("plots").classList.toggle("stale", !answer.animals?.length);
  if (answer.animals?.length) {
    charts = answer.animals;
    showView(charts[0]);
    redraw();
  }
  session.offer(answer.animals ?? []);
  $("results").setAttribute("aria-busy", false);
}

function redraw() {
  plots.draw(you ? [...charts, you] : charts);
}

function showView({ group, groups, session: number, sessions, phase }) {
  if (String([...$("group").options].map(({ value }) => value)) !== String(groups)) {
    fill($("group"), groups.map((name) => option(name)));
  }
  $("group").value = group;
  $("group").parentElement.hidden = groups.length < 2;
  Object.assign($("session"), { max: sessions, value: number });
  $("which").textContent = `${number} of ${sessions}${phase ? `, phase ${phase}` : ""}`;
}

function showSource() {
  $("start").querySelector(`[value="${TYPED}"]`).disabled = state.typed === null;
  $("start").value = state.source;
  const unsaved = file && editor.text() !== lineFeeds(file.text);
  $("save").classList.toggle("primary", Boolean(unsaved));
  document.title = `${unsaved ? "• " : ""}${file?.name ?? state.name} – chamber playground`;
}

function textChanged() {
  you = null;
  remember();
  showSource();
  read();
}

async function startFrom(source) {
  state.source = source;
  if (source === TYPED) {
    Object.assign(state, state.typedFrom);
    editor.setText(state.typed);
  } else if (source === FILE) {
    const answer = await ask("open");
    if (answer.problems) return complain(answer.problems);
    if (state.source !== FILE) return;
    file = answer.file;
    Object.assign(state, { name: file.stem, version: file.version });
    editor.setText(file.text);
  } else {
    const example = examples.find(({ name }) => name === source);
    state.name = source;
    editor.setText(example.text);
    if (!controls.named.includes(animals[0].choice.model)) animals[0].choice = example.animal;
  }
  view = { group: "", session: 0 };
  textChanged();
}

async function save() {
  const text = editor.text();
  const answer = await ask("save", { text, version: state.version });
  if (answer.problems) return complain(answer.problems);
  file = { ...file, text, version: answer.version };
  state.version = answer.version;
  if (state.source === TYPED) state.typedFrom.version = answer.version;
  if (editor.text() === text) {
    Object.assign(state, { source: FILE, name: file.stem, typed: state.source === TYPED ? null : state.typed });
  }
  remember();
  showSource();
  notify(`Saved ${file.name}.`);
}

// The text can be edited at once; the rest waits for Python to load.
if (opened.problems) complain(opened.problems);
if (state.source === FILE) state.version = file?.version;
state.version ??= file?.version;
editor.setText(state.source === TYPED ? state.typed : state.source === FILE ? (file?.text ?? "") : "");
fill($("start"), file && option(FILE, file.name), option(TYPED, "what I typed"));
editor.onEdit(() => {
  const { name, version } = state;
  Object.assign(state, { source: TYPED, typed: editor.text(), typedFrom: { name, version } });
  textChanged();
});
session.connect({
  request,
  onYou(own) {
    you = own;
    redraw();
  },
});

if (file) {
  $("save").textContent = `Save ${file.name}`;
  $("save").hidden = false;
  $("save").addEventListener("click", save);
}
const getText = () => download(`${state.name}.brown`, new Blob([editor.text()], { type: "application/octet-stream" }));
$("get-text").addEventListener("click", getText);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") fill($("notice"));
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (file ? save : getText)();
});
for (const button of document.querySelectorAll("[data-download]")) {
  button.addEventListener("click", async () => {
    const asked = request();
    notify("Preparing the download…", { stays: true });
    const answer = await ask(button.dataset.download, asked);
    if (!answer.file) return complain(answer.problems);
    download(asked.name + button.dataset.suffix, answer.file);
    notify(`Downloaded the run of ${asked.animals[0].model}, seed ${asked.seed}.`);
  });
}
$("enlarge").addEventListener("click", () => {
  $("large").querySelector("img").src = $("timeline").src;
  $("large").showModal();
});
$("seed").value = state.seed ?? "1";
$("seed").addEventListener("input", run);
$("reseed").addEventListener("click", () => {
  $("seed").value = Number($("seed").value) + 1 || 1;
  run();
});
$("group").addEventListener("change", () => {
  view.group = $("group").value;
  run();
});
$("session").addEventListener("input", () => {
  view.session = $("session").value === $("session").max ? 0 : Number($("session").value);
  run();
});

const controls = await ask("controls");
if (controls.problems) complain(controls.problems);
const { examples = [], models = [] } = controls;
$("start").append(html("optgroup", { label: "Bundled" }, examples.map(({ name }) => option(name))));
$("start").addEventListener("change", () => startFrom($("start").value));
const example = examples.find(({ name }) => name === state.source);
const suggested = example?.animal ?? { model: controls.default, params: {} };
animals = [new Animal($("first"), models, run), new Animal($("second"), models, run, { optional: true })];
// A model that is named on the command line for the first time comes before the one that is remembered.
const newcomer = controls.named?.find((name) => !state.named?.includes(name));
animals[0].choice = suggested;
animals[0].choice = newcomer ? { model: newcomer, params: {} } : state.animals?.[0];
animals[1].choice = state.animals?.[1];
state.named = controls.named;
if (example) editor.setText(example.text);
textChanged();
