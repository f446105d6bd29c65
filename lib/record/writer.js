import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../base/errors.js';
import { describeWriteError } from './folder.js';
import { FORMAT_VERSION, RECORD_FILE } from './format.js';

const FLUSH_INTERVAL_MS = 200;
/** The fields that can hold words from a server or a user's module. */
const FOREIGN_FIELDS = new Set(['message', 'code', 'text', 'room']);

/** Appends to a run's record as the run goes, so that a killed run loses at most its last moments. */
export class RecordWriter {
  #pending = '';
  #failed = new AbortController();
  #timer = setInterval(() => this.flush(), FLUSH_INTERVAL_MS).unref();
  #descriptor;
  #scrub;

  /**
   * @param {string} folder
   * @param {import('./schema.js').Entry<'run'>} header
   * @param {(text: string) => string} scrub
   */
  constructor(folder, header, scrub) {
    this.folder = folder;
    this.#scrub = scrub;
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

  /**
   * @template {keyof typeof import('./schema.js').SCHEMAS} Type
   * @param {Type} type
   * @param {import('./schema.js').Entry<Type>} entry
   */
  write(type, entry) {
    const line = JSON.stringify({ type, ...entry }, (key, value) => {
      if (typeof value === 'number' && key.endsWith('Ms')) return Math.round(value * 1000) / 1000;
      return typeof value === 'string' && FOREIGN_FIELDS.has(key) ? this.#scrub(value) : value;
    });
    if (!this.failed.aborted) this.#pending += `${line}\n`;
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
