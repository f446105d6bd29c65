import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { messageOf } from './errors.js';

const HAS_PROCESS_GROUPS = process.platform !== 'win32';
const KEPT_STDERR_CHARACTERS = 4000;
const MOST_FRAMES = 3;
/** Its loop ends when this process is gone, however it ended. */
const GUARD_SCRIPT =
  'while read -r line; do strays=$line; done; kill -TERM "-$0" $strays; sleep 1; kill -KILL "-$0" $strays';

/** A child process that cannot outlive this one, and whose whole process group stops with it. */
export class Child {
  /** Blanks the secrets in its last words, before a cut can leave a piece of one. */
  scrub = (/** @type {string} */ text) => text;
  #stderr = '';
  #guard;
  #requests = 0;

  /**
   * Starts one of our own modules, with a channel for messages.
   * @param {URL} module
   * @param {string[]} [nodeFlags]
   */
  static fork(module, nodeFlags = []) {
    return new Child(process.execPath, [...nodeFlags, fileURLToPath(module)], {
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
  }

  /**
   * @param {string} command
   * @param {string[]} args
   * @param {import('node:child_process').SpawnOptions} options
   */
  constructor(command, args, options) {
    // A group of its own also keeps the terminal's Ctrl-C away from it, so that we stop things in order.
    const child = spawn(command, args, { ...options, detached: HAS_PROCESS_GROUPS });
    this.process = child;
    child.stdout?.setEncoding('utf8').resume();
    child.stderr?.setEncoding('utf8').on('data', (text) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR_CHARACTERS);
    });
    /** @type {Promise<string>} How it ended, such as `exited with code 3`. */
    this.ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(`could not be started: ${messageOf(error)}`));
      child.on('exit', (code, signal) => {
        const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
        // Its last words may still be in the pipe, which a grandchild can hold open for good.
        child.on('close', () => resolve(how));
        setTimeout(resolve, 200, how).unref();
      });
    });
    if (HAS_PROCESS_GROUPS && child.pid) {
      this.#guard = spawn('/bin/sh', ['-c', GUARD_SCRIPT, String(child.pid)], {
        stdio: ['pipe', 'ignore', 'ignore'],
        detached: true,
      }).on('error', () => {});
    }
  }

  /**
   * Has these descendants killed too if we die, in case they have left the process group.
   * @param {number[]} pids
   */
  guardAlso(pids) {
    this.#guard?.stdin.on('error', () => {}).write(`${pids.join(' ')}\n`);
  }

  /** The end of its stderr, and the program's own functions in the last stack there, as sentences to append. */
  get lastWords() {
    // A line whose start was cut off could begin in the middle of a secret.
    const lines = this.scrub(this.#stderr)
      .split('\n')
      .slice(Number(this.#stderr.length === KEPT_STDERR_CHARACTERS));
    const isFrame = (/** @type {string} */ line) => /^\s+at /.test(line);
    const tail = lines
      .filter((line) => /\w/.test(line) && !isFrame(line) && !/^Node\.js v/.test(line))
      .slice(-5)
      .map((line) => line.trim().slice(0, 300));
    if (tail.length === 0) return '';

    const start = lines.findLastIndex((line, at) => isFrame(line) && !isFrame(lines[at - 1] ?? ''));
    const isQuoted = start > 0 && tail.includes(lines[start - 1].trim().slice(0, 300));
    const own = (isQuoted ? lines.slice(start) : [])
      .filter((line) => !/node_modules|\(node:|<anonymous>/.test(line))
      .flatMap(
        (line) =>
          /^\s+at (?:async )?([\w$.#]{1,60}) \(.*?([\w.-]{1,60}:\d+):\d+\)/
            .exec(line)
            ?.slice(1)
            .join(' at ') ?? [],
      )
      .slice(0, MOST_FRAMES);
    const stack = own.length > 0 ? ` That came from ${own.join(', under ')}.` : '';
    return ` Its last lines on stderr: "${tail.join(' | ')}".${stack}`;
  }

  /**
   * A message to a child that has gone is dropped: `ended` tells of that.
   * @param {object} message
   */
  send(message) {
    this.process.send(message, () => {});
  }

  /**
   * Calls one of the functions that the child gave to `answerRequests`.
   * @param {string} request
   * @param {unknown} [argument]
   * @returns {Promise<any>}
   */
  request(request, argument) {
    const id = ++this.#requests;
    return new Promise((resolve, reject) => {
      const listener = (/** @type {any} */ message) => {
        if (message.id !== id) return;
        this.process.off('message', listener);
        if ('error' in message) reject(new Error(message.error));
        else resolve(message.result);
      };
      this.process.on('message', listener);
      this.ended.then((how) => reject(new Error(`it ${how}.${this.lastWords}`)));
      this.send({ id, request, argument });
    });
  }

  /** Kills it and its process group. */
  async stop() {
    const { pid } = this.process;
    if (pid !== undefined) signalProcess(HAS_PROCESS_GROUPS ? -pid : pid, 'SIGKILL');
    await this.ended;
    this.#guard?.kill('SIGKILL');
    for (const stream of this.process.stdio) stream?.destroy();
  }
}

/**
 * @param {number} pid
 * @param {NodeJS.Signals | 0} signal
 * @returns {boolean} whether there was such a process
 */
export function signalProcess(pid, signal) {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/**
 * The child's side of `Child.fork`.
 * @param {(message: any) => void} onMessage
 * @returns {(message: object) => void} sends to the parent
 */
export function connectToParent(onMessage) {
  process.on('message', onMessage).on('disconnect', () => process.exit());
  return (message) => void process.send?.(message, undefined, undefined, () => {});
}

/**
 * The child's side of `Child.request`.
 * @param {Record<string, (argument: any) => unknown>} requests
 */
export function answerRequests(requests) {
  const send = connectToParent(async ({ id, request, argument }) => {
    try {
      send({ id, result: await requests[request](argument) });
    } catch (error) {
      send({ id, error: messageOf(error) });
    }
  });
  return send;
}
