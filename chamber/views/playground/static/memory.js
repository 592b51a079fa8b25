// What the browser keeps between visits: the controls, and the texts that were typed.

import { notify } from "./dom.js";

const MOST_DRAFTS = 12;

export class Memory {
  #drafts = [];
  #failed = false;

  constructor(key) {
    this.key = `chamber:${key}`;
  }

  /** A tab that is reloaded gets its own settings back; a new one gets the latest of any tab. */
  get settings() {
    return this.#read("sessionStorage", "settings") ?? this.#read("localStorage", "settings") ?? {};
  }

  set settings(value) {
    for (const storage of ["sessionStorage", "localStorage"]) this.#write(storage, "settings", value);
  }

  /** Newest first. They are read afresh each time, since another tab may have added one. */
  get drafts() {
    return (!this.#failed && this.#read("localStorage", "drafts")) || this.#drafts;
  }

  /** Keeps a draft under its id, or with `null` forgets it. */
  keep(id, draft) {
    const others = this.drafts.filter((one) => one.id !== id);
    this.#drafts = [...(draft ? [{ ...draft, id }] : []), ...others].slice(0, MOST_DRAFTS);
    this.#write("localStorage", "drafts", this.#drafts);
  }

  #read(storage, what) {
    try {
      return JSON.parse(window[storage].getItem(`${this.key}:${what}`));
    } catch {
      return null;
    }
  }

  #write(storage, what, value) {
    try {
      window[storage].setItem(`${this.key}:${what}`, JSON.stringify(value));
    } catch {
      if (!this.#failed)
        notify("This browser is not keeping your text. Download it before you leave.", { stays: true });
      this.#failed = true;
    }
  }
}
