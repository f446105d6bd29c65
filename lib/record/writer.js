import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../base/errors.js';
import { describeWriteError } from './folder.js';
import { FORMAT_VERSION, RECORD_FILE } from './format.js';

const FLUSH_INTERVAL_MS = 200;

/** Appends to a run's record as the run goes, so that a killed run loses at most its last moments. */
export class RecordWriter {
  #pending = '';
  #failed = new AbortController();
  #timer = setInterval(() => this.flush(), FLUSH_INTERVAL_MS).unref();
  #descriptor;

  /**
   * @param {string} folder
   * @param {import('./schema.js').Entry<'run'>} header
   */
  constructor(folder, header) {
    this.folder = folder;
    try {
      this.#descriptor = openSync(join(folder, RECORD_FILE), 'wx');
      writeFileSync(
        this.#descriptor,
        `${JSON.stringify({ type: 'run', formatVersion: FORMAT_VERSION, ...header })}\n`,
      );
    } catch (error) {
      throw new UsageError(`${describeWriteError(folder, error)}; choose another --out`);
    }
  }

  /** Aborts, with a message as its reason, once nothing more can be written. */
  get failed() {
    return this.#failed.signal;
  }

  /** @param {import('./schema.js').Line} line */
  write(line) {
    if (!this.failed.aborted) this.#pending += `${JSON.stringify(line)}\n`;
  }

  flush() {
    const lines = this.#pending;
    this.#pending = '';
    try {
      if (lines) writeFileSync(this.#descriptor, lines);
    } catch (error) {
      this.#failed.abort(describeWriteError(this.folder, error));
    }
  }

  close() {
    clearInterval(this.#timer);
    this.flush();
    closeSync(this.#descriptor);
  }
}
