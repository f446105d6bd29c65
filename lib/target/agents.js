/** Puts the agent into the Node processes of a command, and reads them as one server. */
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Failure } from '../base/errors.js';
import { AgentLink, within } from './agent-link.js';
import { chargeHeap } from './profile/heap.js';
import { mergeProfiles } from './profile/merge.js';

/** @typedef {import('../../server/agent/agent.js').AgentConfig} AgentConfig */
/** @typedef {import('../../server/agent/profiler.js').RawProfile} RawProfile */
/** @typedef {Awaited<ReturnType<typeof openAgents>>} Agents */
/** @typedef {import('./profile/merge.js').Profile} Profile */

const PRELOAD = fileURLToPath(new URL('../../server/agent/preload.cjs', import.meta.url));
const ANSWER_MS = { sample: 100, boundary: 2000, liveBytes: 5000, profile: 60_000, stuck: 3000 };
/** A server may listen a moment before its agent is heard from, or before it starts EasyRTC. */
const GRACE_MS = { agent: 1500, easyrtc: 4000, install: 15_000 };
const POLL_MS = 25;
const MOST_HEAP_READINGS = 64;
/** The kernel's limit on the path of a socket is about 100 bytes. */
const LONGEST_TMPDIR = 60;

/**
 * @param {Partial<Omit<AgentConfig, 'socketPath'>> & { mayInterrupt?: boolean }} [config] `mayInterrupt` is for a server
 *   that ends with its trial: if it is stuck, its profile is taken in the middle of whatever it does.
 */
export async function openAgents({ tweaks = [], hangMs = null, mayInterrupt = false } = {}) {
  const isWindows = process.platform === 'win32';
  const base = isWindows || Buffer.byteLength(tmpdir()) <= LONGEST_TMPDIR ? tmpdir() : '/tmp';
  // Only its owner may enter such a folder, which is what keeps the socket private.
  const folder = mkdtempSync(join(base, 'signalbench-agent-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.on('exit', remove);
  const socketPath = isWindows ? `\\\\.\\pipe\\${basename(folder)}` : join(folder, 'socket');
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ socketPath, tweaks, hangMs }));

  /** @type {AgentLink[]} with those that have gone, whose totals still count */
  const links = [];
  const open = () => links.filter((link) => link.isOpen);
  /** @type {{ watchesMemory: boolean } | null} */
  let profiling = null;
  const stuckNoteOf = (/** @type {AgentLink} */ link) => `profile-${links.indexOf(link)}`;
  const askToProfile = (/** @type {AgentLink} */ link) =>
    link.ask('startProfile', { ...profiling, stuckPath: mayInterrupt && join(folder, stuckNoteOf(link)) });
  const server = createServer((socket) => {
    const link = new AgentLink(socket);
    links.push(link);
    if (profiling) askToProfile(link);
  });
  await once(server.listen(socketPath), 'listening');

  /** @param {string} name */
  const readNote = (name) => {
    try {
      return readFileSync(join(folder, name), 'utf8');
    } catch {
      return '';
    }
  };
  /** @param {string} stage */
  const findFault = (stage) => {
    const message = readNote('fault');
    const code = stage === 'setup' ? 'SERVER_START' : 'TWEAK_FAILED';
    return message ? new Failure(stage, code, `${message.replace(/\.$/, '')}.`) : null;
  };
  /** @type {NodeJS.Timeout | undefined} */
  let faultTimer;
  let isClosed = false;
  /** @type {(check: () => unknown, limitMs: number) => Promise<void>} */
  const until = async (check, limitMs) => {
    const deadline = performance.now() + limitMs;
    while (!check() && !readNote('fault') && !isClosed && performance.now() < deadline) await sleep(POLL_MS);
  };

  /** @type {(link: AgentLink) => Promise<RawProfile | undefined>} */
  const takeProfile = async (link) => {
    const answer = link.ask('stopProfile');
    const note = stuckNoteOf(link);
    for (let waitedMs = 0; waitedMs < ANSWER_MS.profile && !isClosed; waitedMs += ANSWER_MS.stuck) {
      const answered = await within(answer, ANSWER_MS.stuck);
      const written = readNote(note);
      if (written) return JSON.parse(written);
      if (answered) return answered.result;
      if (mayInterrupt && !isClosed) writeFileSync(join(folder, `${note}.wanted`), '');
    }
    return undefined;
  };

  return {
    /** Ours comes first, so that it sees the libraries that the user's own preloads load. */
    env: {
      SIGNALBENCH_AGENT: folder,
      NODE_OPTIONS:
        `--require "${PRELOAD.replace(/["\\]/g, '\\$&')}" ${process.env.NODE_OPTIONS ?? ''}`.trim(),
    },
    findFault,
    count: () => open().length,

    /** @type {Promise<void>} settles when a tweak has failed */
    faulted: new Promise((resolve) => {
      if (tweaks.length > 0) faultTimer = setInterval(() => readNote('fault') && resolve(), 4 * POLL_MS);
    }),

    /**
     * For a server that already listens: waits until the agent is in it, with every tweak installed.
     * @param {string} need the flag that asks for the agent
     */
    async confirm(need) {
      await until(() => open().length > 0, GRACE_MS.agent);
      const some = (/** @type {AgentLink['tweaks']} */ state) => open().some((link) => link.tweaks === state);
      if (tweaks.length > 0 && open().length > 0) {
        await until(() => some('installing') || some('installed'), GRACE_MS.easyrtc);
        await until(() => !some('installing'), GRACE_MS.install);
      }
      const fault = findFault('setup');
      if (fault) throw fault;
      if (open().length === 0) {
        const cause =
          readNote('not-loaded') ||
          'the server is not run by Node on this machine, or its command replaces NODE_OPTIONS';
        throw new Failure(
          'setup',
          'NO_AGENT',
          `${need} needs signalbench's agent inside the server, but ${cause}.`,
        );
      }
      const names = tweaks.map(({ name }) => name).join('+');
      if (some('installing'))
        throw new Failure('setup', 'SERVER_START', `The tweak ${names} never finished loading.`);
      if (tweaks.length > 0 && !some('installed')) {
        const message = `The tweak ${names} found no EasyRTC: the server listens, but never called easyrtc.listen.`;
        throw new Failure('setup', 'NO_EASYRTC', message);
      }
    },

    /**
     * @param {boolean} isBoundary
     * @returns {Promise<import('./process-tree.js').Reading>} empty if no agent has been heard from
     */
    async read(isBoundary) {
      const limitMs = isBoundary ? ANSWER_MS.boundary : ANSWER_MS.sample;
      const delays = await Promise.all(open().map((link) => link.refresh(isBoundary, limitMs)));
      if (delays.length === 0) return {};
      // Old totals would read as a pause, and then as a burst.
      if (!isBoundary && open().some((link) => link.silentMs > 0))
        return { loopDelayMs: Math.max(...delays) };
      /** @type {(from: AgentLink[], field: keyof AgentLink['reading']) => number | null} */
      const sum = (from, field) => {
        const values = from.flatMap(({ reading }) => reading[field] ?? []);
        return values.length > 0 ? values.reduce((total, value) => total + value) : null;
      };
      return {
        loopDelayMs: Math.max(...delays),
        heapBytes: sum(open(), 'heapBytes'),
        pendingAcks: sum(open(), 'pendingAcks'),
        gcSeconds: sum(links, 'gcSeconds'),
        bytesRead: sum(links, 'bytesRead'),
        bytesWritten: sum(links, 'bytesWritten'),
      };
    },

    /** @returns {Promise<number | null>} null unless every process answers */
    async readLiveBytes() {
      const readings = await Promise.all(
        open().map(async (link) => {
          if (link.silentMs > ANSWER_MS.liveBytes) return NaN;
          const { result } = (await within(link.ask('liveBytes'), ANSWER_MS.liveBytes)) ?? {};
          if (result?.heap && link.heaps.length < MOST_HEAP_READINGS)
            link.heaps.push(chargeHeap(result.heap, result.bytes, result.cwd));
          return Number(result?.bytes);
        }),
      );
      return readings.reduce((sum, bytes) => sum + bytes, 0) || null;
    },

    /** @param {{ watchesMemory: boolean }} options */
    async startProfile(options) {
      profiling = options;
      await Promise.all(
        open().map(async (link) => {
          const { error } = (await within(askToProfile(link), ANSWER_MS.profile)) ?? {};
          Object.assign(link, { turns: [], heaps: [] });
          if (error) throw new Failure('setup', 'NO_AGENT', `The server's profiler did not start: ${error}.`);
        }),
      );
    },

    /** @returns {Promise<Profile | null>} null if no process answers */
    async stopProfile() {
      profiling = null;
      const taken = await Promise.all(
        open().map(async (link) => {
          const raw = await takeProfile(link);
          const { turns, heaps } = link;
          Object.assign(link, { turns: [], heaps: [] });
          return raw ? [{ raw: { ...raw, turns: [...turns, ...raw.turns] }, heaps }] : [];
        }),
      );
      // The processes that did answer may be only the idle ones.
      return taken.length > 0 && taken.every((own) => own.length > 0) ? mergeProfiles(taken.flat()) : null;
    },

    close() {
      isClosed = true;
      clearInterval(faultTimer);
      server.close();
      for (const link of links) link.close();
      process.off('exit', remove);
      remove();
    },
  };
}

/**
 * Adds what the agents know to what the kernel knows.
 * @param {() => Promise<import('./process-tree.js').Reading | null>} readProcess
 * @param {Agents | null} agents
 */
export function withAgents(readProcess, agents) {
  return async (/** @type {boolean} */ isBoundary) => {
    const inside = await agents?.read(isBoundary);
    const outside = await readProcess();
    return outside && { ...inside, ...outside };
  };
}
