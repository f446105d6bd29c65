import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { hostOf, isLoopback, portOf } from '../base/addresses.js';
import { Child, signalProcess } from '../base/child.js';
import { Failure } from '../base/errors.js';
import { listTree, watchProcess } from './process-tree.js';
import { MIN_START_MS, deathOf, keepLog } from './server-child.js';

const STOP_GRACE_MS = 2000;
const RETRY_MS = 50;
/** These only lead to the server, so their CPU and memory are not its own. */
const GO_BETWEEN = /(^|[\s;&|/])(ssh|docker|docker-compose|podman|kubectl)\s/;

/**
 * Starts the user's server with `--server-cmd`, on the port of `--url` or else on a free one.
 * @param {import('./target.js').TargetContext} context
 * @returns {Promise<import('./target.js').Target>}
 */
export async function startCommand({ plan: { settings, endpoint, scrub }, logPath }) {
  const url = new URL(endpoint.origin ?? `http://localhost:${settings.port || (await freePort())}`);
  // With --port, the URL leads to a proxy in front of the server.
  const own = Object.assign(new URL(url), settings.port ? { port: settings.port } : {});
  // The last trial's server, above all one behind ssh, may need a moment to let go of the port.
  if (!(await waitUntil(async () => !(await accepts(own)), STOP_GRACE_MS))) {
    throw new Failure(
      'setup',
      'PORT_TAKEN',
      `Something already listens at ${own.host}, before --server-cmd has run.`,
    );
  }
  const env = { ...process.env, PORT: String(portOf(own)) };
  // Its stdin stays open, since some servers and `ssh` take the end of it as a request to stop.
  const child = new Child(String(settings.serverCommand), [], { shell: true, stdio: 'pipe', env });
  keepLog(child, logPath, scrub);
  const pid = Number(child.process.pid);

  /** @type {string | null} */
  let ending = null;
  child.ended.then((how) => (ending = how));
  const limitMs = Math.max(settings.timeoutMs, MIN_START_MS);
  const ready = waitUntil(async () => ending !== null || accepts(own), limitMs).then(async (isOver) => {
    if (!ending) child.guardAlso(await listTree(pid));
    if (isOver && !ending) return { origin: url.origin };
    const what = ending ? `${ending} before it listened` : `did not listen within ${limitMs / 1000} s`;
    throw new Failure('setup', 'SERVER_START', `--server-cmd ${what} on port ${env.PORT}.${child.lastWords}`);
  });

  return {
    ready,
    died: ready.then(() => deathOf(child)),
    read:
      isLoopback(hostOf(url)) && !GO_BETWEEN.test(String(settings.serverCommand)) ? watchProcess(pid) : null,
    async stop() {
      // Some descendants may have left the process group.
      const tree = ending ? [] : await listTree(pid);
      await child.stop(STOP_GRACE_MS);
      for (const member of tree) signalProcess(member, 'SIGKILL');
    },
  };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/** @param {URL} url */
async function accepts(url) {
  const socket = connect({ host: hostOf(url), port: portOf(url) });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(1000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/**
 * @param {() => Promise<boolean>} check
 * @param {number} limitMs
 */
async function waitUntil(check, limitMs) {
  for (const deadline = performance.now() + limitMs; performance.now() < deadline; await sleep(RETRY_MS)) {
    if (await check()) return true;
  }
  return false;
}
