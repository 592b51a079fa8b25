// The drawn chamber, and the event recorder beside it. Both show a tape of events at a given time.

import { $, capital, fill, spoken, svg } from "./dom.js";
import { COLOURS, diamond } from "./plots.js";

const WINDOW = 60; // seconds on the recorder
const GLIMPSE = { response: 0.12, stimulus: 0.2, reinforcer: 0.8 }; // real seconds for which an instant stays in sight
const PLACES = { __proto__: null, left: 95, head: 240, right: 385 };
const NAMES = { __proto__: null, left: "left lever", right: "right lever", head: "head entry" };
const SOUNDS = /noise|click|tone|sound|buzz/i;

export const responseName = (name) => NAMES[name] ?? spoken(name);

/** When each thing began and ended, from [time, event, kind] in order. */
export class Tape {
  tracks = new Map();

  add(events) {
    for (const [time, event, kind] of events) {
      const name = kind === "stimulus_on" || event.endsWith("_off") ? event.replace(/_(on|off)$/, "") : event;
      if (!this.tracks.has(name)) this.tracks.set(name, { starts: [], ends: [] });
      const { starts, ends } = this.tracks.get(name);
      if (event.endsWith("_off")) ends[starts.length - 1] ??= time;
      else starts.push(time);
    }
    return this;
  }

  track(name) {
    return this.tracks.get(name) ?? { starts: [], ends: [] };
  }

  /** How often it had begun by then. */
  count(name, time) {
    const { starts } = this.track(name);
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The start and end of its occurrence with this number, from 1. Without an offset, it `lasts` or is an instant. */
  span(name, number, lasts) {
    const { starts, ends } = this.track(name);
    const start = starts[number - 1] ?? -Infinity;
    return [start, ends[number - 1] ?? (lasts && number ? (starts[number] ?? Infinity) : start)];
  }
}

let parts = []; // { name, sort, lasts, node, lever, x }
let rat;
let facing = 1;
let ratAt = 240;

const spread = (count, from, to) => (at) => from + ((at + 0.5) * (to - from)) / count;
const tag = (y, name) => svg("text", { y }, name.length > 14 ? `${name.slice(0, 13)}…` : name);

function part(name, sort, [x, y], drawing, more = {}) {
  const node = svg("g", { "data-name": name, transform: `translate(${x} ${y})` }, drawing);
  return { name, sort, node, x, lasts: sort === "stimulus", ...more };
}

function stimulusPart(name, x) {
  const speaker = [
    svg("path", { class: "fitting", d: "M-18 -7h9l12 -10v34l-12 -10h-9z" }),
    svg("path", { class: "waves", d: "M9 -7q5 7 0 14M16 -13q10 13 0 26M23 -19q15 19 0 38" }),
  ];
  const drawing = SOUNDS.test(name) ? speaker : svg("circle", { class: "bulb", r: 15 });
  return part(name, "stimulus", [x, 38], [drawing, tag(34, spoken(name))]);
}

function responsePart(name, x, lever) {
  const caption = name === "head" ? tag(-34, "food cup") : tag(-16, responseName(name));
  if (name === "head") {
    return part(
      name,
      "response",
      [x, 178],
      [svg("rect", { class: "hole", x: -32, y: -26, width: 64, height: 54, rx: 12 }), caption],
    );
  }
  if (!(name in PLACES)) {
    return part(name, "response", [x, 100], [svg("circle", { class: "hole", r: 12 }), tag(27, spoken(name))]);
  }
  const slot = svg("rect", { class: "fitting", x: -32, y: -8, width: 64, height: 12, rx: 4 });
  return part(
    name,
    "response",
    [x, 166],
    [slot, svg("path", { class: "paddle", d: "M-25 -3h50l7 20h-64z" }), caption],
    { lever },
  );
}

function reinforcerPart(name, lasts) {
  if (name === "shock") {
    const bolt = (x) => svg("path", { class: "bolt", d: `M${x} -34l-14 24h10l-6 20l22 -28h-11l9 -16z` });
    return part(name, "reinforcer", [240, 250], [-200, 200].map(bolt), { lasts });
  }
  return part(name, "reinforcer", [240, 190], svg("circle", { class: "pellet", r: 10 }), { lasts });
}

export function furnish({ responses, levers, stimuli, reinforcers, lasting }) {
  const others = responses.filter((name) => !(name in PLACES));
  const [high, low] = [spread(stimuli.length, 20, 460), spread(others.length, 20, 460)];
  parts = [
    ...stimuli.map((name, at) => stimulusPart(name, high(at))),
    ...responses.map((name) => responsePart(name, PLACES[name] ?? low(others.indexOf(name)), levers[name])),
    ...reinforcers.map((name) => reinforcerPart(name, lasting.includes(name))),
  ];
  rat = svg(
    "g",
    { class: "rat" },
    svg("path", { class: "tail", d: "M-78 52c-22 8-34-6-52 0" }),
    svg("path", { class: "skin", d: "M-56 58h20q4 5-2 6h-18zM-22 24l17-4q5 2 1 6l-16 5z" }),
    svg("path", {
      class: "fur",
      d: "M0 0c-4 10-12 14-17 19c-2 22-10 41-32 41c-20 0-33-4-33-18c0-22 24-34 44-39c10-8 26-7 38-3z",
    }),
    svg("circle", { class: "skin", cx: -30, cy: -5, r: 7 }),
    svg("circle", { class: "skin", r: 2.5 }),
    svg("circle", { cx: -14, cy: 2, r: 2 }),
  );
  const bars = Array.from({ length: 19 }, (_, at) => `M${42 + at * 22} 246L${15 + at * 25} 280`).join("");
  fill(
    $("drawn"),
    svg("rect", { class: "wall", width: 480, height: 290, rx: 12 }),
    svg("path", { class: "floor", d: "M0 238h480v40q0 12-12 12h-456q-12 0-12-12z" }),
    svg("path", { class: "bars", d: bars }),
    parts.map(({ node }) => node),
    rat,
  );
  show(new Tape(), 0, 1);
}

/** Returns the stimuli and reinforcers that are on. */
export function show(tape, time, speed) {
  const isOn = ({ name, sort, lasts }) => {
    const [start, end] = tape.span(name, tape.count(name, time), lasts);
    return time < Math.max(end, start + GLIMPSE[sort] * speed);
  };
  let [latest, goal] = [-Infinity, 225];
  const on = [];
  for (const one of parts) {
    const [start] = tape.span(one.name, tape.count(one.name, time));
    const [lit, out] = [isOn(one), Boolean(one.lever) && !isOn({ name: one.lever, sort: "stimulus", lasts: true })];
    one.node.classList.toggle("on", lit);
    one.node.classList.toggle("out", out);
    if (one.sort === "response" && start > latest) [latest, goal] = [start, one.x];
    if (one.sort === "response" ? one.lever && !out : lit) on.push(spoken(one.lever ?? one.name));
  }
  moveRat(goal, time - latest < Math.max(1.5, 0.4 * speed));
  record(tape, time);
  const counts = parts.filter(({ sort }) => sort !== "stimulus").map(({ name }) => [name, tape.count(name, time)]);
  $("tally").textContent = counts.map(([name, count]) => `${capital(responseName(name))}: ${count}`).join("  ·  ");
  return on;
}

/** The rat is a pointer: its nose is at the last response, and it draws back when it pauses. */
function moveRat(goal, busy) {
  if (goal !== ratAt) facing = goal < 170 ? -1 : 1;
  ratAt = goal;
  const [x, y] = busy ? [goal - 14 * facing, 190] : [goal - 48 * facing, 208];
  rat.style.transform = `translate(${x}px, ${y}px) scaleX(${facing})`;
}

function record(tape, time) {
  const [width, height, left] = [$("strip").clientWidth - 16, $("strip").clientHeight - 20, 92];
  const levers = parts
    .filter(({ lever }) => lever)
    .map(({ lever }) => ({ name: lever, sort: "stimulus", lasts: true }));
  const rows = [...levers, ...parts];
  const [step, from] = [Math.min(height / rows.length, 56), Math.max(time - WINDOW, 0)];
  const x = (at) => left + ((Math.min(Math.max(at, from), time) - from) / WINDOW) * (width - left);
  const traces = rows.map(({ name, sort, lasts }, row) => {
    const [base, rise] = [(row + 1) * step - 4, Math.min(step - 8, 18)];
    let d = "";
    for (let number = Math.max(tape.count(name, from), 1); number <= tape.count(name, time); number++) {
      const [start, end] = tape.span(name, number, lasts);
      if (end < from) continue;
      const bar = `M${x(start)} ${base}v-${rise}H${Math.max(x(end), x(start) + 1.3)}v${rise}z`;
      d += sort === "reinforcer" && start === end ? diamond(x(start), base - 7, 6) : bar;
    }
    const text = sort === "response" ? responseName(name) : spoken(name) + (levers.includes(rows[row]) ? " in" : "");
    return [
      svg("text", { x: left - 8, y: base - 2, "text-anchor": "end" }, capital(text).slice(0, 16)),
      svg("path", { d: `M${left} ${base}H${width}`, stroke: "#d9dee5" }),
      svg("path", { d, fill: { stimulus: COLOURS[5], response: "#1c2530", reinforcer: COLOURS[1] }[sort] }),
    ];
  });
  const marks = [];
  for (let at = Math.ceil(from / 10) * 10; at <= from + WINDOW; at += 10) {
    const place = { x: left + ((at - from) / WINDOW) * (width - left), y: rows.length * step + 13 };
    marks.push(svg("text", { ...place, "text-anchor": "middle" }, clock(at)));
  }
  fill($("strip"), traces, marks, svg("path", { class: "axis", d: `M${x(time)} 4V${rows.length * step}` }));
}

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
