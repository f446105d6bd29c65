import { pathToFileURL } from 'node:url';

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
   */
  constructor(stage, code, message) {
    super(message.slice(0, 2000));
    this.stage = stage;
    this.code = code.slice(0, 64);
  }

  toJSON() {
    return { stage: this.stage, code: this.code, message: this.message };
  }
}

/** @param {any} error anything that was thrown */
export function messageOf(error) {
  return String(error?.message || error?.code || error);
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
 * Describes an exception from a user's module by its message and the line of that module.
 * @param {any} error
 * @param {string} path
 */
export function describeException(error, path) {
  const stack = String(error?.stack);
  const line = [pathToFileURL(path).href, path]
    .map((name) => /^:(\d+)/.exec(stack.split(name)[1] ?? '')?.[1])
    .find(Boolean);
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
 * @param {string} stage
 * @param {number} timeoutMs
 */
export function timedOut(stage, timeoutMs) {
  return new Failure(stage, 'TIMEOUT', `no answer within ${timeoutMs / 1000} s`);
}
