import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';

/** Bad flags or a bad input file, found before any load. The message names the cause and the remedy. */
export class UsageError extends Error {
  name = 'UsageError';
}

/** Something that went wrong while a run was under way, in the terms that reports count it by. */
export class Failure extends Error {
  name = 'Failure';

  /**
   * @param {string} stage what was being done, such as `connect` or `auth`
   * @param {string} code a short, stable name for the cause
   * @param {string} message
   * @param {{ detail?: string, isForeignCode?: boolean, waitedMs?: number }} [more] further sentences; whether the
   *   code is the server's own text, which may hold a secret; and how long ago the thing that failed began
   */
  constructor(stage, code, message, { detail = '', isForeignCode = false, waitedMs = 0 } = {}) {
    super((message + detail).slice(0, 2000));
    this.stage = stage;
    this.code = code.slice(0, 64);
    this.headline = message;
    this.more = { detail, isForeignCode, waitedMs };
  }

  /** @param {ReturnType<Failure['toJSON']>} stored */
  static from({ stage, code, message, isForeignCode }) {
    return new Failure(stage, code, message, { isForeignCode });
  }

  /**
   * The same cause, met at another stage.
   * @param {string} stage
   */
  at(stage) {
    return new Failure(stage, this.code, this.headline, this.more);
  }

  /** @returns {{ stage: string, code: string, message: string, isForeignCode?: boolean }} */
  toJSON() {
    const { stage, code, message, more } = this;
    return { stage, code, message, ...(more.isForeignCode && { isForeignCode: true }) };
  }
}

/** @param {unknown} value anything that a server sent, or a user's module threw */
export function textOf(value) {
  return typeof value === 'string' ? value : inspect(value, { breakLength: Infinity, compact: true });
}

/** @param {any} error anything that was thrown */
export function messageOf(error) {
  return textOf(error?.message || error?.code || (error instanceof Error ? error.name : error));
}

/**
 * Keeps a Failure as it is, and turns a system error into one.
 * @param {string} stage
 * @param {any} error
 */
export function toFailure(stage, error) {
  if (error instanceof Failure) return error;
  return new Failure(stage, typeof error?.code === 'string' ? error.code : 'ERROR', messageOf(error));
}

/**
 * @param {any} error
 * @param {string} path
 * @returns {string | undefined} the line of that module on the error's stack, if it is there
 */
export function lineIn(error, path) {
  const stack = String(error?.stack);
  return [pathToFileURL(path).href, path]
    .map((name) => /^:(\d+)/.exec(stack.split(name)[1] ?? '')?.[1])
    .find(Boolean);
}

/**
 * Describes an exception from a user's module by its message and the line of that module.
 * @param {any} error
 * @param {string} path
 */
export function describeException(error, path) {
  const line = lineIn(error, path);
  return `${messageOf(error)} (${path}${line ? `:${line}` : ''})`;
}

/**
 * Rejects with a TIMEOUT at `stage` unless the promise settles in time.
 * @template T
 * @param {Promise<T>} promise
 * @param {number} timeoutMs
 * @param {string} stage
 * @returns {Promise<T>}
 */
export function withDeadline(promise, timeoutMs, stage) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(timedOut(stage, timeoutMs)), timeoutMs);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Rejects with the signal's reason as soon as it aborts, and otherwise settles as the promise does.
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/**
 * @param {string} stage
 * @param {number} timeoutMs
 */
export function timedOut(stage, timeoutMs) {
  return new Failure(stage, 'TIMEOUT', `no answer within ${timeoutMs / 1000} s`, { waitedMs: timeoutMs });
}
