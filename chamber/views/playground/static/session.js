// What goes on in the drawn chamber: a model's session played back, or the user's own, live.

import { Question, ask } from "./api.js";
import * as box from "./box.js";
import { $, capital, complain, download, fill, html, option } from "./dom.js";

const POLL = 50; // ms between reports to the engine, when no key is pressed
const KEYS = { left: ["←", "ArrowLeft"], right: ["→", "ArrowRight"], head: ["Space", " "] };
const IDLE = "Watch the session that is plotted above, or take the animal's place.";
const playback = new Question("playback");

let page; // { request(), onYou(charts) }
let apparatus;
let mode = "idle"; // or loading, playing, paused, live
let [tape, time, length] = [new box.Tape(), 0, 0];
let lastFrame = 0;
let visit = null; // the user's stay in the chamber: { responses, keys, down, wake }

const speed = () => Number($("speed").value);

export function connect(handlers) {
  page = handlers;
  $("hint").textContent = IDLE;
}

/** The procedure has changed. A person in the chamber finishes under the one that they began with. */
export function refit(fresh) {
  apparatus = fresh;
  if (mode === "live") return;
  $("go-on").hidden = true;
  rewind();
}

/** The run has changed, so what was being played back is no longer what is plotted. */
export function offer(animals) {
  const chosen = $("whose").selectedIndex;
  fill(
    $("whose"),
    animals.map(({ number, name }) => option(number, name)),
  );
  $("whose").selectedIndex = Math.max(Math.min(chosen, animals.length - 1), 0);
  $("whose").parentElement.hidden = animals.length < 2;
  if (mode !== "live" && mode !== "idle") rewind();
}

function rewind() {
  playback.withdraw();
  [tape, time, length] = [new box.Tape(), 0, 0];
  if (apparatus) box.furnish(apparatus);
  enter("idle", IDLE);
}

function enter(next, hint) {
  mode = next;
  if (hint) $("hint").textContent = hint;
  $("watch").textContent = mode === "playing" ? "Pause" : "Play back";
  $("watch").disabled = mode === "live";
  $("be").textContent = mode === "live" ? "Stop" : "Be the subject";
  $("seek").disabled = mode !== "playing" && mode !== "paused";
  $("seek").max = Math.ceil(length) || 1;
  lastFrame = performance.now();
  cancelAnimationFrame(frame.pending);
  frame();
}

/** A hidden tab gets no frames, and the clock waits for it. */
function tick() {
  const now = performance.now();
  if (!document.hidden) time += (Math.min(now - lastFrame, 500) / 1000) * speed();
  lastFrame = now;
}

function frame() {
  const running = mode === "playing" || mode === "live";
  if (running) tick();
  if (mode === "playing" && time >= length) {
    time = length;
    return enter("paused");
  }
  if (running) frame.pending = requestAnimationFrame(frame);
  if (!apparatus) return;
  const on = box.show(tape, time, running ? speed() : 1);
  $("seek").value = length ? time : 0;
  $("seek").setAttribute("aria-valuetext", box.clock(time));
  $("clock").textContent = box.clock(time) + (length ? ` of ${box.clock(length)}` : "");
  const perceived = mode === "live" ? on.join(", ") || "nothing is on" : "";
  if ($("perceived").textContent !== perceived) $("perceived").textContent = perceived;
}

$("watch").addEventListener("click", async () => {
  if (mode === "playing") return enter("paused");
  if (mode !== "paused") {
    rewind();
    enter("loading");
    const answer = await playback.ask({ ...page.request(), animal: Number($("whose").value) });
    if (!answer) return;
    if (answer.problems) return fail(answer.problems);
    [tape, length] = [new box.Tape().add(answer.events), answer.length];
    $("hint").textContent = `Session ${answer.session} of ${$("whose").selectedOptions[0]?.text ?? "the model"}.`;
    $("box").scrollIntoView({ block: "nearest" });
  }
  if (time >= length) time = 0;
  enter("playing");
});
$("whose").addEventListener("change", () => mode !== "live" && rewind());
$("seek").addEventListener("input", () => {
  time = Math.min(Number($("seek").value), length);
  enter(mode);
});
new ResizeObserver(() => enter(mode)).observe($("strip"));

function fail(problems) {
  complain(problems);
  enter("idle", IDLE);
}

$("be").addEventListener("click", () => {
  if (mode === "live") return stop();
  $("speed").value = "1";
  begin("enter");
});
$("go-on").addEventListener("click", () => begin("next_session"));
$("get-own").addEventListener("click", async () => {
  const answer = await ask("own_log");
  if (answer.file) download(`${page.request().name}-you.csv`, answer.file);
  else complain(answer.problems);
});

async function begin(task) {
  if (visit) return;
  visit = { responses: [], down: new Set(), keys: new Map(), wake() {} };
  const request = page.request();
  let answer = await ask(task, request);
  if (!answer.problems) {
    rewind();
    page.onYou(null);
    $("go-on").hidden = $("get-own").hidden = true;
    layOutKeys();
    enter("live", `You are the subject, in session ${answer.session}. Earn what you can; Esc stops.`);
    $("stage").focus({ preventScroll: true });
    $("box").scrollIntoView({ block: "nearest" });
    answer = await stay(answer);
  }
  const hadFocus = $("box").contains(document.activeElement);
  visit = null;
  fill($("keys"));
  if (answer.problems) return fail(answer.problems);
  time = answer.time;
  const { you, problems } = await ask("leave");
  if (problems) return fail(problems);
  const current = request.text === page.request().text;
  if (current) page.onYou(you);
  $("get-own").hidden = false;
  $("go-on").hidden = !(answer.over && current);
  enter(
    "idle",
    `${answer.over ? "The session is over." : "You stopped."}${current ? " Your responses are now in the plots." : ""}`,
  );
  if (hadFocus) $("be").focus({ preventScroll: true });
}

/** Reports the clock and the keys, one request at a time, until the session ends or the user stops. */
async function stay(answer) {
  for (let last = false; !answer.problems;) {
    tape.add(answer.events);
    if (answer.over || last) break;
    if (!visit.responses.length && !visit.stopping) {
      await new Promise((resolve) => setTimeout((visit.wake = resolve), POLL));
    }
    last = visit.stopping;
    answer = await ask("advance", { until: time, responses: visit.responses.splice(0) });
  }
  return answer;
}

function stop() {
  if (!visit) return;
  releaseAll();
  visit.stopping = true;
  visit.wake();
}

function respond(name, down) {
  if (!visit || !name || visit.down.has(name) === down) return;
  visit.down[down ? "add" : "delete"](name);
  $("keys")
    .querySelector(`[data-response="${CSS.escape(name)}"]`)
    .classList.toggle("down", down);
  tick();
  visit.responses.push([time, down ? name : `${name}_off`]);
  visit.wake();
}

function releaseAll() {
  for (const name of visit?.down ?? []) respond(name, false);
}

function layOutKeys() {
  const order = (name) => ({ left: 0, head: 1, right: 2 })[name] ?? 3;
  const spare = [..."1234567890abcdefghijklmnopqrstuvwxyz"];
  const buttons = apparatus.responses
    .toSorted((a, b) => order(a) - order(b))
    .map((name) => {
      const [shown, key = shown] = Object.hasOwn(KEYS, name) ? KEYS[name] : [spare.shift()];
      visit.keys.set(key, name);
      const button = html(
        "button",
        { "data-response": name },
        capital(box.responseName(name)),
        shown && html("kbd", {}, shown),
      );
      button.addEventListener("pointerdown", (event) => {
        button.setPointerCapture(event.pointerId);
        respond(name, true);
      });
      button.addEventListener("mousedown", (event) => event.preventDefault()); // the keys keep the focus
      button.addEventListener("lostpointercapture", () => respond(name, false));
      button.addEventListener("click", (event) => {
        if (!event.detail) for (const down of [true, false]) respond(name, down); // from the keyboard
      });
      return button;
    });
  fill($("keys"), buttons);
}

for (const [type, down] of [
  ["keydown", true],
  ["keyup", false],
]) {
  document.querySelector(".room").addEventListener(type, (event) => {
    if (!visit?.keys.has(event.key) || (down && (event.ctrlKey || event.metaKey || event.altKey))) return;
    event.preventDefault();
    respond(visit.keys.get(event.key), down);
  });
}
$("box").addEventListener("keydown", (event) => event.key === "Escape" && stop());
$("speed").addEventListener("change", () => visit && $("stage").focus());
$("stage").addEventListener("blur", releaseAll); // the key's release would go elsewhere
