/** Puts the agent into the Node processes of a command, and reads them as one server. */
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { Failure } from '../base/errors.js';
import { chooseServing, sumAgents, sumTraffic } from './agent-figures.js';
import { AgentLink, within } from './agent-link.js';
import { watchHolders } from './holders/index.js';
import { chargeHeap } from './profile/heap.js';
import { mergeProfiles } from './profile/merge.js';

/** @typedef {import('../../server/agent/agent.js').AgentConfig} AgentConfig */
/** @typedef {import('../../server/agent/profiler.js').RawProfile} RawProfile */
/** @typedef {Awaited<ReturnType<typeof openAgents>>} Agents */
/** @typedef {import('./profile/merge.js').Profile} Profile */

const PRELOAD = fileURLToPath(new URL('../../server/agent/preload.cjs', import.meta.url));
const ANSWER_MS = { sample: 100, boundary: 2000, liveBytes: 5000, profile: 60_000, stuck: 3000 };
/** A server may listen a moment before its agent is heard from, or before it starts EasyRTC or ws. */
const GRACE_MS = { agent: 1500, library: 4000, install: 15_000 };
const SANDBOXED = "Node's permission model keeps it out";
const OUT_OF_REACH =
  "the process or thread with the clients has a NODE_OPTIONS of its own, or does not use Node's own sockets";
/** What preload.cjs says under that model, and what a Node says that may not even read preload.cjs. */
const SANDBOX_WORDS = { polite: "signalbench's agent stays out", fatal: `resource: ${inspect(PRELOAD)}` };
const NO_WS =
  'found no server of ws 7.4 to 8, which Socket.IO 2.4 to 4 use. It cannot serve another WebSocket library, such as uWebSockets.js, or long polling alone; drop the tweak.';
const NOT_BATCHED =
  "No client's connection went through a ws that batch serves, so that tweak changed nothing in this trial.";
const POLL_MS = 25;
const MOST_HEAP_READINGS = 64;
/** The kernel's limit on the path of a socket is about 100 bytes. */
const LONGEST_TMPDIR = 60;

/**
 * @param {Partial<Omit<AgentConfig, 'socketPath'>> & { mayInterrupt?: boolean }} [config] `mayInterrupt` is for a server
 *   that ends with its trial: if it is stuck, its profile is taken in the middle of whatever it does.
 */
export async function openAgents({ tweaks = [], wsTweaks = [], hangMs = null, mayInterrupt = false } = {}) {
  const isWindows = process.platform === 'win32';
  const base = isWindows || Buffer.byteLength(tmpdir()) <= LONGEST_TMPDIR ? tmpdir() : '/tmp';
  // Only its owner may enter such a folder, which is what keeps the socket private.
  const folder = mkdtempSync(join(base, 'signalbench-agent-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.on('exit', remove);
  const socketPath = isWindows ? `\\\\.\\pipe\\${basename(folder)}` : join(folder, 'socket');
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ socketPath, tweaks, wsTweaks, hangMs }));

  /** @type {AgentLink[]} with those that have gone, whose totals still count */
  const links = [];
  const open = () => links.filter((link) => link.isOpen);
  /** @type {import('./serving.js').Serving | null} */
  let focus = null;
  const serving = () => chooseServing(open(), focus);
  const holders = watchHolders(folder);
  let isSandboxed = false;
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
  const whyAbsent = () => (isSandboxed ? SANDBOXED : readNote('not-loaded'));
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

    /** @param {import('./serving.js').Serving} found the processes whose figures are the server's */
    focusOn: (found) => void (focus = found),
    noteSandbox: () => void (isSandboxed = true),

    /**
     * Under Node's permission model the agent can write no note, so the command's output has to tell of it.
     * @param {import('node:child_process').ChildProcess} command
     * @param {() => void} onFatal a process has ended because it was not allowed to read the agent
     */
    watchOutput({ stdout, stderr }, onFatal) {
      for (const stream of [stdout, stderr]) {
        let tail = '';
        const look = (/** @type {string} */ chunk) => {
          // Once the server is being measured, its output is not worth searching.
          if (focus?.evidence === 'connections') return void stream?.off('data', look);
          const text = tail + chunk;
          tail = text.slice(-SANDBOX_WORDS.fatal.length);
          if (text.includes(SANDBOX_WORDS.polite)) isSandboxed = true;
          if (text.includes(SANDBOX_WORDS.fatal)) onFatal();
        };
        stream?.on('data', look);
      }
    },

    /** @returns {string | null} why figures of a Node server are missing or not what was asked for, if they are */
    findGap() {
      if (wsTweaks.length > 0 && !links.some((link) => link.hasBatched)) return NOT_BATCHED;
      const own = chooseServing(links, focus);
      if (own.length === 0) {
        const cause = whyAbsent() || (focus?.isNode && OUT_OF_REACH);
        return cause
          ? `The server ran without signalbench's agent, as ${cause}, so its loop delay, heap and traffic were not measured.`
          : null;
      }
      const counts = links.map(({ reading }) => reading.traffic ?? {});
      const hasAnswered = own.some(({ reading }) => reading.traffic);
      return hasAnswered && sumTraffic(counts, focus?.addresses ?? null).bytesRead === null
        ? "The server's connections do not pass through Node's own sockets, as with uWebSockets.js, so its traffic was not measured."
        : null;
    },

    /** @type {Promise<void>} settles when a tweak has failed */
    faulted: new Promise((resolve) => {
      if (tweaks.length + wsTweaks.length > 0)
        faultTimer = setInterval(() => readNote('fault') && resolve(), 4 * POLL_MS);
    }),

    /**
     * For a server that already listens: waits until the agent is in it, with every tweak installed.
     * @param {string} need the flag that asks for the agent
     */
    async confirm(need) {
      await until(() => open().length > 0, GRACE_MS.agent);
      const some = (/** @type {AgentLink['tweaks']} */ state) => open().some((link) => link.tweaks === state);
      if (tweaks.length > 0 && open().length > 0) {
        await until(() => some('installing') || some('installed'), GRACE_MS.library);
        await until(() => !some('installing'), GRACE_MS.install);
      }
      const lacksWs = () => wsTweaks.length > 0 && !open().some((link) => link.isWsTweaked);
      if (open().length > 0) await until(() => !lacksWs(), GRACE_MS.library);
      const fault = findFault('setup');
      if (fault) throw fault;
      if (open().length === 0) {
        const cause =
          whyAbsent() ||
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
      if (lacksWs()) throw new Failure('setup', 'SERVER_START', `The tweak ${wsTweaks[0].name} ${NO_WS}`);
    },

    /**
     * @param {boolean} isBoundary
     * @returns {Promise<() => import('./process-tree.js').Reading>} sums up this moment for the processes that are
     *   known to be the server when it is called
     */
    async read(isBoundary) {
      // Any process may turn out to be the server, so each one's first answer is waited for.
      const awaited = isBoundary ? [...serving(), ...links.filter(({ reading }) => !reading.traffic)] : [];
      const moments = await Promise.all(
        links.map(async (link) => {
          const limitMs = awaited.includes(link) ? ANSWER_MS.boundary : ANSWER_MS.sample;
          const loopDelayMs = link.isOpen ? await link.refresh(isBoundary, limitMs) : 0;
          const { pid, isOpen, reading, silentMs } = link;
          return { pid, isOpen, reading, loopDelayMs, isStale: !isBoundary && silentMs > 0 };
        }),
      );
      return () => sumAgents(moments, focus);
    },

    /** @returns {Promise<number | null>} null unless every process answers */
    async readLiveBytes() {
      const readings = await Promise.all(
        serving().map(async (link) => {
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
      await holders.begin(options.watchesMemory ? open() : []);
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
      const own = serving();
      for (const link of open()) if (!own.includes(link)) link.ask('stopProfile');
      const taken = await Promise.all(
        own.map(async (link) => {
          const raw = await takeProfile(link);
          const { turns, heaps } = link;
          Object.assign(link, { turns: [], heaps: [] });
          return raw ? [{ raw: { ...raw, turns: [...turns, ...raw.turns] }, heaps }] : [];
        }),
      );
      // The processes that did answer may be only the idle ones.
      return taken.length > 0 && taken.every((each) => each.length > 0) ? mergeProfiles(taken.flat()) : null;
    },

    /** For after a profile that watched memory, once the clients have left. */
    findHolders: () => holders.end(serving()),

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
