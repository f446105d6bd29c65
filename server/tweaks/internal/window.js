/** A larger batch saves nothing more. */
export const FULL_BATCH_BYTES = 64 * 1024;

/** Flushes everything that was added to it, at most `ms` after the first was. */
export class Window {
  /** @type {Set<{ flush(): void }>} */
  #due = new Set();
  #ms;

  /** @param {number} ms */
  constructor(ms) {
    this.#ms = ms;
  }

  /** @param {{ flush(): void }} item */
  add(item) {
    // An open connection keeps the process alive; a closed one has no use for the timer.
    if (this.#due.size === 0) setTimeout(() => this.close(), this.#ms).unref();
    this.#due.add(item);
  }

  close() {
    const due = this.#due;
    this.#due = new Set();
    for (const item of due) item.flush();
  }
}
