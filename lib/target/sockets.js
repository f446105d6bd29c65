/** The sockets that processes hold: from /proc on Linux, and from `lsof` elsewhere. */
import { execFile } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { HAS_PROC } from './process-tree.js';

/**
 * @typedef {object} Socket
 * @property {string} id the same in every process that holds it
 * @property {'listening' | 'accepted' | 'dialled'} kind
 * @property {string} address the port, or the path of a Unix socket, at the listening end
 */
/** @typedef {{ id: string, isListening: boolean, local: string, remote?: string }} Row */
/** @typedef {{ program?: string, sockets: Socket[] }} Holding */

const TCP = { established: '01', listening: '0A' };
const UNIX_LISTENING = '00010000';
/** The coordinator admits clients meanwhile, so it must not stop for long. */
const LINKS_PER_TURN = 200;

/**
 * @param {number[]} pids
 * @returns {Promise<Map<number, Holding>>} without the processes whose sockets we may not see
 */
export const listSockets = (pids) => (HAS_PROC ? readProc(pids) : runLsof(pids));

/**
 * @param {Row[]} rows
 * @returns {Map<string, Socket>}
 */
function classify(rows) {
  const served = new Set(rows.filter((row) => row.isListening).map((row) => row.local));
  return new Map(
    rows.map(({ id, isListening, local, remote = '' }) => {
      const kind = isListening ? 'listening' : served.has(local) ? 'accepted' : 'dialled';
      return [id, { id, kind, address: kind === 'dialled' ? remote : local }];
    }),
  );
}

/** @param {number[]} pids */
async function readProc(pids) {
  /** @type {Map<number, Holding>} */
  const holdings = new Map();
  if (pids.length === 0) return holdings;
  // A process's own tables are those of its network, which in a container is not ours.
  const [tcp, tcp6, unix] = await Promise.all(
    ['tcp', 'tcp6', 'unix'].map((name) => readFile(`/proc/${pids[0]}/net/${name}`, 'utf8').catch(() => '')),
  );
  if (!tcp) return holdings;
  /** @type {Row[]} */
  const rows = [];
  for (const [, local, remote, state, id] of (tcp + tcp6).matchAll(
    /^ *\d+: \w+:(\w+) \w+:(\w+) (\w+)(?: +\S+){5} +(\d+)/gm,
  )) {
    if (state !== TCP.established && state !== TCP.listening) continue;
    const [from, to] = [local, remote].map((port) => String(parseInt(port, 16)));
    rows.push({ id, isListening: state === TCP.listening, local: from, remote: to });
  }
  for (const [, flags, id, path] of unix.matchAll(/^\w+: \w+ \w+ (\w+) \w+ \w+ +(\d+) (.+)/gm))
    rows.push({ id, isListening: flags === UNIX_LISTENING, local: path });
  const known = classify(rows);

  for (const pid of pids) {
    const names = await readdir(`/proc/${pid}/fd`).catch(({ code }) => (code === 'ENOENT' ? [] : null));
    if (!names) continue;
    const sockets = [];
    for (const [at, name] of names.entries()) {
      if (at % LINKS_PER_TURN === LINKS_PER_TURN - 1) await nextTurn();
      const socket = known.get(inodeOf(`/proc/${pid}/fd/${name}`));
      if (socket) sockets.push(socket);
    }
    holdings.set(pid, { sockets });
  }
  return holdings;
}

/** @param {string} link */
function inodeOf(link) {
  try {
    return /^socket:\[(\d+)/.exec(readlinkSync(link))?.[1] ?? '';
  } catch {
    return '';
  }
}

/**
 * @param {number[]} pids
 * @returns {Promise<Map<number, Holding>>}
 */
export async function runLsof(pids) {
  const args = ['-nPw', '-a', '-p', pids.join(), '-iTCP', '-F', 'pcfdnT'];
  /** @type {string | null} */
  const text = await new Promise((resolve) =>
    // It exits with 1 when one of the processes has no socket.
    execFile('lsof', args, { maxBuffer: Infinity }, (error, out) =>
      resolve(error && error.code !== 1 ? null : out),
    ),
  );
  if (text === null) return new Map();
  const listed = text.split(/^(?=p)/m).map((part) => ({
    pid: Number(/^p(\d+)/.exec(part)?.[1]),
    program: /^c(.*)/m.exec(part)?.[1],
    rows: [...part.matchAll(/^d(.+)\nn\S*?:(\d+)(?:->\S*:(\d+))?\nTST=(LISTEN|ESTABLISHED)$/gm)].map(
      ([, id, local, remote, state]) => ({ id, isListening: state === 'LISTEN', local, remote }),
    ),
  }));
  const known = classify(listed.flatMap(({ rows }) => rows));
  return new Map(
    pids.map((pid) => {
      const { program, rows = [] } = listed.find((each) => each.pid === pid) ?? {};
      return [pid, { program, sockets: rows.flatMap(({ id }) => known.get(id) ?? []) }];
    }),
  );
}
