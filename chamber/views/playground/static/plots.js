// Draws the numbers that Python sends. A colour is a cycle type or a response, and a dash pattern is an animal.

import { $, fill, spoken, svg } from "./dom.js";

export const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const DASHES = ["none", "5 3", "1.5 3"];
const [LEFT, RIGHT, BOTTOM] = [45, 10, 33];
let shown = [];

export function draw(animals = shown) {
  shown = animals;
  const kinds = distinct(animals.flatMap((animal) => animal.gradient.map(({ kind }) => kind)));
  plot("raster", () => raster(animals, kinds));
  plot("gradient", () => gradient(animals, kinds));
  plot("record", () => record(animals));
}

new ResizeObserver(() => draw()).observe($("plots"));

/** `make` gives the caption, and the drawing as a function, since the caption takes some of its room. */
function plot(id, make) {
  const [caption, drawing] = shown.length ? make() : ["", () => []];
  $(id).nextElementSibling.textContent = caption;
  fill($(id), drawing($(id).clientWidth, $(id).clientHeight));
}

const distinct = (values) => [...new Set(values)];
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const colour = (names, name) => COLOURS[names.indexOf(name) % COLOURS.length];
const short = (name, most = 22) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);
const title = (animal) => short(animal.name.split(/[\\/:]/).at(-1));
const label = (x, y, text, more = {}) => svg("text", { x, y, "text-anchor": "middle", ...more }, text);
const line = (xs, ys, x, y) => xs.map((value, at) => `${at ? "L" : "M"}${x(value)} ${y(ys[at])}`).join("");

function scale(most, from, to) {
  return (value) => Math.round((from + (value / (most || 1)) * (to - from)) * 10) / 10;
}

function ticks(most, room) {
  const least = (most || 1) / Math.max(room, 2);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  return Array.from({ length: Math.floor((most || 1) / step + 1e-9) + 1 }, (_, at) => +(at * step).toPrecision(6));
}

const figure = (value, most) => (value && most >= 10_000 ? `${value / 1000}k` : value);

function xAxis(most, from, to, base) {
  const x = scale(most, from, to);
  const values = ticks(most, (to - from) / 36);
  const d = `M${from} ${base}H${to}${values.map((value) => `M${x(value)} ${base}v4`).join("")}`;
  return [svg("path", { class: "axis", d }), values.map((value) => label(x(value), base + 15, figure(value, most)))];
}

/** Axes from 0, under a legend whose entries are [name, colour, dashes]. */
function frame(width, height, [xMost, xName], [yMost, yName], entries) {
  const [key, top] = legend(entries, width);
  const base = height - BOTTOM;
  const [x, y] = [scale(xMost, LEFT, width - RIGHT), scale(yMost * 1.04, base, top)];
  const values = ticks(yMost * 1.04, (base - top) / 24);
  const parts = [
    svg("path", { class: "grid", d: values.map((value) => `M${LEFT} ${y(value)}H${width - RIGHT}`).join("") }),
    values.map((value) => label(LEFT - 5, y(value) + 4, figure(value, yMost), { "text-anchor": "end" })),
    label(-(top + base) / 2, 9, yName, { transform: "rotate(-90)" }),
    xAxis(xMost, LEFT, width - RIGHT, base),
    label((LEFT + width) / 2, height - 5, xName),
    key,
  ];
  return { x, y, parts };
}

function legend(entries, width) {
  let [x, y] = [0, 12];
  const parts = entries.map(([name, stroke, dashes]) => {
    const room = 30 + short(name).length * 5.6;
    if (x && x + room > width) [x, y] = [0, y + 13];
    x += room;
    return [
      svg("path", { class: "curve", d: `M${x - room} ${y - 4}h16`, stroke, "stroke-dasharray": dashes }),
      svg("text", { class: "legend", x: x - room + 20, y }, short(name)),
    ];
  });
  return [parts, y + 10];
}

function entries(names, animals) {
  const dashed = animals.length > 1 ? animals.map((animal, at) => [title(animal), "#444", DASHES[at]]) : [];
  return [...names.map((name) => [name, colour(names, name), "none"]), ...dashed];
}

const nothing = (text) => (width, height) => label(width / 2, height / 2, text);

function raster(animals, kinds) {
  const [{ raster: first, measured }] = animals;
  if (!animals.some(({ raster }) => raster.total)) return ["", nothing("No cycle was finished")];
  const some =
    first.trials.length < first.total ? ` Shown: the last ${first.trials.length} of ${first.total} trials.` : "";
  const responses = measured
    .filter((name) => name !== "none")
    .map(spoken)
    .join(" or ");
  const caption = `A row is a trial, sorted by type. A tick is a response${responses && ` (${responses})`}; ◆ is food.`;
  const reach = largest(animals.map(({ raster }) => raster.reach)) * 1.02;
  const drawing = (width, height) => {
    const each = (width - 16) / animals.length;
    const panels = animals.map((animal, at) => {
      const [from, to] = [16 + at * each, 16 + (at + 1) * each - 14];
      const name = `${title(animal)}, session ${animal.session}`;
      return [
        svg("text", { class: "title", x: from, y: 12 }, name),
        trials(animal.raster.trials, kinds, scale(reach, from, to), 18, height - BOTTOM - 2),
        xAxis(reach, from, to, height - BOTTOM),
      ];
    });
    const side = label(-(height - BOTTOM + 18) / 2, 9, "Trials", { transform: "rotate(-90)" });
    return [panels, side, label(width / 2, height - 5, "Time since onset (s)")];
  };
  return [caption + some, drawing];
}

function trials(rows, kinds, x, top, base) {
  const step = Math.min((base - top) / rows.length, 16);
  const size = Math.min(Math.max(step * 0.5, 2), 4);
  const paths = new Map(kinds.map((kind) => [kind, { bars: "", ticks: "" }]));
  let food = "";
  rows.forEach((trial, row) => {
    const [y, own] = [top + row * step, paths.get(trial.kind)];
    own.bars += `M${x(0)} ${y}H${x(trial.length)}v${step}H${x(0)}z`;
    own.ticks += trial.responses
      .map((time) => `M${x(time)} ${y.toFixed(1)}v${Math.max(step - 1, 2).toFixed(1)}`)
      .join("");
    if (trial.food !== null) food += diamond(x(trial.food), y + step / 2, size);
  });
  const layers = [...paths].map(([kind, { bars, ticks }]) => [
    svg("path", { d: bars, fill: colour(kinds, kind), opacity: 0.09 }),
    svg("path", { class: "ticks", d: ticks, stroke: colour(kinds, kind), "stroke-width": 1.2 }),
  ]);
  return [layers, svg("path", { class: "food", d: food })];
}

export const diamond = (x, y, size) => `M${x} ${y - size}l${size} ${size}l-${size} ${size}l-${size} -${size}z`;

function gradient(animals, kinds) {
  const curves = animals.flatMap((animal, at) => animal.gradient.map((curve) => ({ ...curve, dashes: DASHES[at] })));
  if (!curves.length) return ["", nothing("No cycle was finished")];
  const [{ pooled, kinds: count, gradient: own }] = animals;
  const sessions = pooled[0] < pooled[1] ? `sessions ${pooled.join("–")}` : `session ${pooled[0]}`;
  const some = count > own.length ? ` Shown: ${own.length} of ${count} types.` : "";
  const drawing = (width, height) => {
    const across = [largest(curves.map(({ times }) => times.at(-1) + times[0] || 0)), "Time since onset (s)"];
    const up = [largest(curves.flatMap(({ rates }) => rates)), "Responses per minute"];
    const { x, y, parts } = frame(width, height, across, up, entries(kinds, animals));
    const lines = curves.map(({ kind, times, rates, dashes }) =>
      svg("path", {
        class: "curve",
        d: line(times, rates, x, y),
        stroke: colour(kinds, kind),
        "stroke-dasharray": dashes,
      }),
    );
    return [parts, lines];
  };
  return [`The mean rate over ${sessions}, until food is due or half of the trials have ended.${some}`, drawing];
}

function record(animals) {
  const pens = animals.flatMap((animal, at) => animal.record.lines.map((pen) => ({ ...pen, dashes: DASHES[at] })));
  const [{ session }] = animals;
  const got = animals.map((animal) => `${title(animal)} got ${animal.record.reinforcers}`);
  const caption = `Session ${session}. Pips are reinforcers: ${got.join(", ")}.`;
  if (!pens.length) return [caption, nothing("No responses")];
  const names = distinct(pens.map(({ response }) => response));
  const drawing = (width, height) => {
    const length = largest(animals.map(({ record }) => record.length));
    const [unit, seconds] = length < 180 ? ["s", 1] : ["min", 60];
    const up = [Math.max(largest(pens.map(({ counts }) => counts.at(-1))), 5), "Responses"];
    const axes = frame(width, height, [length / seconds, `Time in the session (${unit})`], up, entries(names, animals));
    const [x, y] = [(time) => axes.x(time / seconds), axes.y];
    const lines = pens.map(({ response, times, counts, pips, dashes }) => {
      const d = times.map((time, at) => (at ? `H${x(time)}V${y(counts[at])}` : `M${x(0)} ${y(0)}`)).join("");
      return [
        svg("path", { class: "curve", d, stroke: colour(names, response), "stroke-dasharray": dashes }),
        svg("path", { d: pips.map(([time, count]) => `M${x(time)} ${y(count)}l4 5`).join(""), stroke: "#1c2530" }),
      ];
    });
    return [axes.parts, lines];
  };
  return [caption, drawing];
}
