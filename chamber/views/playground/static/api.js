// Asking Python. An answer is never an exception: what went wrong is in its `problems`.

const tab = crypto.randomUUID();
let serial = 0;

export async function ask(task, request = {}) {
  try {
    const response = await fetch(`api/${task}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...request, tab, serial: ++serial }),
    });
    if (!response.ok) return { problems: [{ message: await response.text(), remedy: "" }] };
    const isJson = response.headers.get("Content-Type") === "application/json";
    return isJson ? await response.json() : { file: await response.blob() };
  } catch {
    const remedy = "start `chamber play` again; your text is kept";
    return { problems: [{ message: "the playground is not answering", remedy }] };
  }
}

/** One question, asked again and again. Only the answer to its latest asking is given; the others are null. */
export class Question {
  #latest = 0;

  constructor(task) {
    this.task = task;
  }

  async ask(request) {
    const mine = ++this.#latest;
    const answer = await ask(this.task, request);
    return mine === this.#latest && !answer.overtaken ? answer : null;
  }

  withdraw() {
    this.#latest++;
  }
}
