// Joins the parts: an edit is read, and a procedure without mistakes is drawn and run.

import { Animal } from "./animals.js";
import { Question, ask } from "./api.js";
import { $, complain, download, fill, html, notify, option, problemItem } from "./dom.js";
import * as editor from "./editor.js";
import * as plots from "./plots.js";
import * as session from "./session.js";
import * as texts from "./texts.js";

const [reading, drawing, running] = ["read", "timeline", "run"].map((task) => new Question(task));

const controls = await ask("controls");
if (controls.problems) complain(controls.problems);
const { models = [], suggested = {}, named = [] } = controls;
const animals = [new Animal($("first"), models, run), new Animal($("second"), models, run, { optional: true })];
let view = { group: "", session: 0 }; // session 0 is the last, however many there are
let charts = [];
let you = null;
let sound = false; // whether the text is known to be free of mistakes

function request() {
  const choices = animals.map((animal) => animal.choice).filter(Boolean);
  return { text: editor.text(), name: texts.name(), animals: choices, seed: $("seed").value, ...view };
}

async function read() {
  [sound, you] = [false, null];
  drawing.withdraw();
  running.withdraw();
  $("results").setAttribute("aria-busy", true);
  const asked = request();
  const answer = await reading.ask(asked);
  if (!answer) return;
  editor.show(answer);
  sound = Boolean(answer.explanation);
  document.body.classList.toggle("mistaken", !sound);
  if (!sound) return $("results").setAttribute("aria-busy", false);
  const ran = run();
  fill(
    $("explanation"),
    answer.explanation.map((paragraph) => html("p", {}, paragraph)),
  );
  session.refit(answer.apparatus);
  // The plots get a head start, which matters on a computer with few cores.
  await Promise.race([ran, new Promise((resolve) => setTimeout(resolve, 300))]);
  if (sound && asked.text === editor.text()) drawTimeline();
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
  const choices = animals.map((animal) => animal.choice);
  texts.memory.settings = { ...texts.memory.settings, animals: choices, seed: $("seed").value, named };
  if (!sound) return;
  $("results").setAttribute("aria-busy", true);
  const answer = await running.ask(request());
  if (!answer) return;
  fill(
    $("trouble"),
    answer.problems.map((problem) => problemItem(problem)),
  );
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
    fill(
      $("group"),
      groups.map((name) => option(name)),
    );
  }
  $("group").value = group;
  $("group").parentElement.hidden = groups.length < 2;
  Object.assign($("session"), { max: sessions, value: number });
  $("which").textContent = `${number} of ${sessions}${phase ? `, phase ${phase}` : ""}`;
}

texts.connect((chosen) => {
  if (chosen) view = { group: "", session: 0 };
  if (chosen in suggested && !named.includes(animals[0].choice?.model)) animals[0].choice = suggested[chosen];
  read();
});
session.connect({
  request,
  onYou(own) {
    you = own;
    redraw();
  },
});
for (const button of document.querySelectorAll("[data-download]")) {
  button.addEventListener("click", async () => {
    const asked = request();
    notify("Preparing the download…", { stays: true });
    const answer = await ask(button.dataset.download, asked);
    if (!answer.file) return complain(answer.problems);
    download(asked.name + button.dataset.suffix, answer.file);
    notify(`Downloaded for the run of ${asked.animals[0].model} with seed ${asked.seed}.`);
  });
}
document.addEventListener("keydown", (event) => event.key === "Escape" && fill($("notice")));
$("enlarge").addEventListener("click", () => {
  $("large").querySelector("img").src = $("timeline").src;
  $("large").showModal();
});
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

// A model that is newly named on the command line comes before the one that is remembered.
const kept = texts.memory.settings;
const newcomer = named.find((name) => !kept.named?.includes(name));
animals[0].choice = suggested[texts.name()] ?? { model: controls.default, params: {} };
animals[0].choice = newcomer ? { model: newcomer, params: {} } : kept.animals?.[0];
animals[1].choice = kept.animals?.[1];
$("seed").value = kept.seed ?? "1";
read();
