// A model's menu and its parameters.

import { capital, fill, html, option } from "./dom.js";

export class Animal {
  #changed = new Map(); // by model, the parameters that differ from its defaults

  constructor(root, models, onChange, { optional = false } = {}) {
    Object.assign(this, { root, models, onChange, menu: root.querySelector("select") });
    const label = (name) => name.split(/[\\/]/).at(-1);
    fill(
      this.menu,
      optional && option("", "nothing"),
      models.map(({ name }) => option(name, label(name))),
    );
    this.menu.addEventListener("change", () => this.#restart());
  }

  get choice() {
    const model = this.menu.value;
    return model ? { model, params: { ...this.#params } } : null;
  }

  /** A remembered choice may name a model or a parameter that is no longer on offer. */
  set choice(choice) {
    const model = this.models.find(({ name }) => name === choice?.model);
    if (model) {
      const known = ([key]) => model.parameters.some(({ name }) => name === key);
      this.menu.value = model.name;
      this.#changed.set(model.name, Object.fromEntries(Object.entries(choice.params).filter(known)));
    }
    this.#draw();
  }

  get #params() {
    if (!this.#changed.has(this.menu.value)) this.#changed.set(this.menu.value, {});
    return this.#changed.get(this.menu.value);
  }

  #restart() {
    this.#draw();
    this.onChange();
  }

  #draw() {
    const model = this.models.find(({ name }) => name === this.menu.value);
    const list = this.root.querySelector(".scroll");
    if (!model) return fill(list);
    const reset = html("button", {}, "Restore defaults");
    reset.addEventListener("click", () => {
      this.#changed.delete(model.name);
      this.#restart();
      this.menu.focus();
    });
    const rows = model.parameters.map((parameter) => this.#row(parameter));
    fill(list, html("p", { class: "about" }, model.about), rows, rows.length > 0 && reset);
    list.scrollTop = 0;
  }

  #row({ name, unit, meaning, allowed, choices, stops, default: usual }) {
    const id = `${this.root.id}-${name}`;
    const about = { id, "aria-describedby": `${id}-meaning` };
    const field = choices.length
      ? html(
          "select",
          about,
          choices.map((choice) => option(choice)),
        )
      : html("input", { ...about, placeholder: usual || "unset", autocomplete: "off" });
    // The keyboard works the slider from the field, with the up and down arrows.
    const hidden = { tabindex: -1, "aria-hidden": true };
    const slider = stops.length > 0 && html("input", { type: "range", max: stops.length - 1, ...hidden });
    const help = [meaning && capital(meaning), !choices.length && `From ${allowed}`].filter(Boolean).join(". ");
    const row = html(
      "div",
      { class: "parameter", title: help },
      html("label", { for: id }, name, unit && html("small", {}, ` ${unit}`)),
      slider,
      field,
      html("span", { class: "meaning", id: `${id}-meaning` }, help),
    );
    const show = () => {
      row.classList.toggle("changed", name in this.#params);
      const distances = stops.map((stop) => Math.abs(stop - (this.#params[name] ?? usual)));
      if (slider) slider.value = Math.max(distances.indexOf(Math.min(...distances)), 0);
    };
    const take = (value) => {
      if (value === "" || value === usual) delete this.#params[name];
      else this.#params[name] = value;
      show();
      this.onChange();
    };
    const slide = () => take((field.value = stops[slider.value]));
    field.addEventListener("input", () => take(field.value.trim()));
    if (slider) {
      slider.addEventListener("input", slide);
      field.addEventListener("keydown", (event) => {
        const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!step) return;
        event.preventDefault();
        slider.stepUp(step);
        slide();
      });
    }
    field.value = this.#params[name] ?? usual;
    show();
    return row;
  }
}
