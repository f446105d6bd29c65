import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { hostOf, isLoopback, portOf } from '../base/addresses.js';
import { Child, signalProcess } from '../base/child.js';
import { Failure } from '../base/errors.js';
import { openAgents, withAgents } from './agents.js';
import { listMarked, listTree, watchProcess } from './process-tree.js';
import { MIN_START_MS, agentConfig, deathOf, keepLog } from './server-child.js';

const STOP_GRACE_MS = 2000;
const RETRY_MS = 50;
/** These only lead to the server, so their CPU and memory are not its own. */
const GO_BETWEEN = /(^|[\s;&|/])(ssh|docker|docker-compose|podman|kubectl)\s/;
/** Node's permission model would refuse to read the agent, and end the server. */
const SANDBOXED = /--(experimental-)?permission\b/;
/** Every descendant inherits this variable, and can be found by it. */
const MARK = 'SIGNALBENCH_SERVER';

/**
 * Starts the user's server with `--server-cmd`, on the port of `--url` or else on a free one.
 * @param {import('./target.js').TargetContext} context
 * @returns {Promise<import('./target.js').Server>}
 */
export async function startCommand(context) {
  const { plan, params, logPath } = context;
  const { settings, endpoint, scrub } = plan;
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
  const command = settings.serverCommands[Math.max(0, settings.labels.indexOf(String(params.server)))];
  const isHere = isLoopback(hostOf(url)) && !GO_BETWEEN.test(command);
  const config = agentConfig(context);
  const need = config.tweaks.length > 0 ? '--tweak' : settings.profile && !settings.metricsUrl && '--profile';
  const isWelcome = isHere && !SANDBOXED.test(`${command} ${process.env.NODE_OPTIONS}`);
  const agents =
    need || (isWelcome && (settings.profile || !settings.metricsUrl)) ? await openAgents(config) : null;

  const mark = randomUUID();
  const env = { ...process.env, ...agents?.env, PORT: String(portOf(own)), [MARK]: mark };
  // Its stdin stays open, since some servers and `ssh` take the end of it as a request to stop.
  const child = new Child(command, [], { shell: true, stdio: 'pipe', env });
  keepLog(child, logPath, scrub);
  const pid = Number(child.process.pid);

  /** @type {string | null} */
  let ending = null;
  child.ended.then((how) => (ending = how));
  // Some descendants may have left the process group, and lost their parent too.
  const listAll = async () => [
    ...(ending ? [] : await listTree(pid)),
    ...(await listMarked(`${MARK}=${mark}`)),
  ];
  const limitMs = Math.max(settings.timeoutMs, MIN_START_MS);
  const isSettled = async () => ending !== null || Boolean(agents?.findFault('setup')) || accepts(own);
  const ready = waitUntil(isSettled, limitMs).then(async (isOver) => {
    const fault = agents?.findFault('setup');
    if (fault) throw fault;
    if (!isOver || ending) {
      const what = ending ? `${ending} before it listened` : `did not listen within ${limitMs / 1000} s`;
      throw new Failure(
        'setup',
        'SERVER_START',
        `--server-cmd ${what} on port ${env.PORT}.${child.lastWords}`,
      );
    }
    child.guardAlso(await listAll());
    if (need) {
      await agents?.confirm(need).catch((failure) => {
        if (!ending || agents.findFault('setup')) throw failure;
        throw new Failure('setup', 'SERVER_START', `--server-cmd ${ending} as it started.${child.lastWords}`);
      });
    }
    return { origin: url.origin };
  });

  return {
    ready,
    died: ready.then(() => deathOf(child, agents)),
    read: isHere ? withAgents(watchProcess(pid), agents) : null,
    instruments: agents,
    async stop() {
      const tree = await listAll();
      await child.stop(STOP_GRACE_MS);
      for (const member of [...tree, ...(await listAll())]) signalProcess(member, 'SIGKILL');
      agents?.close();
    },
  };
}

export async function freePort() {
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
