import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { hostOf, portOf } from '../base/addresses.js';
import { Failure } from '../base/errors.js';
import { openAgents } from './agents.js';
import { launch } from './launch.js';
import { MIN_START_MS, agentConfig, deathOf, keepLog } from './server-child.js';

const PORT_RELEASE_MS = 2000;
const RETRY_MS = 50;
/** A wrapper that ends with its server tells how that ended, a moment later. */
const WRAPPER_END_MS = 250;
const NOT_HERE =
  "No process of --server-cmd serves the clients on this machine, as happens with a container or ssh, so the server's CPU and memory were not measured. Give --metrics-url.";

/** @type {WeakMap<object, Set<string>>} for each plan, the commands whose Node refuses to read the agent */
const refusing = new WeakMap();

/**
 * Starts the user's server with `--server-cmd`, on the port of `--url` or else on a free one.
 * @param {import('./target.js').TargetContext} context
 * @returns {Promise<import('./target.js').Server>}
 */
export async function startCommand(context) {
  const { plan, params, logPath, notify } = context;
  const { settings, endpoint, scrub } = plan;
  const url = new URL(endpoint.origin ?? `http://localhost:${settings.port || (await freePort())}`);
  // With --port, the URL leads to a proxy in front of the server.
  const own = Object.assign(new URL(url), settings.port ? { port: settings.port } : {});
  // The last trial's server, above all one behind ssh, may need a moment to let go of the port.
  if (!(await waitUntil(async () => !(await accepts(own)), PORT_RELEASE_MS))) {
    throw new Failure(
      'setup',
      'PORT_TAKEN',
      `Something already listens at ${own.host}, before --server-cmd has run.`,
    );
  }
  const command = settings.serverCommands[Math.max(0, settings.labels.indexOf(String(params.server)))];
  const config = agentConfig(context);
  const need =
    config.tweaks.length + config.wsTweaks.length > 0
      ? '--tweak'
      : settings.profile && !settings.metricsUrl && '--profile';
  const agents = need || settings.profile || !settings.metricsUrl ? await openAgents(config) : null;
  const port = portOf(own);
  const refused = refusing.get(plan) ?? new Set();
  refusing.set(plan, refused);

  function start() {
    if (refused.has(command)) agents?.noteSandbox();
    const env = { ...process.env, ...(!refused.has(command) && agents?.env), PORT: String(port) };
    // Its stdin stays open, since some servers and `ssh` take the end of it as a request to stop.
    const launched = launch([command], { shell: true, stdio: 'pipe', env }, { port, agents });
    keepLog(launched.child, logPath, scrub);
    const started = { ...launched, ending: /** @type {string | null} */ (null), wasRefused: false };
    launched.child.ended.then((how) => (started.ending = how));
    agents?.watchOutput(launched.child.process, () => (started.wasRefused = true));
    return started;
  }
  let server = start();
  let isStopped = false;

  async function listen() {
    const limitMs = Math.max(settings.timeoutMs, MIN_START_MS);
    const isSettled = async () =>
      server.ending !== null || server.wasRefused || Boolean(agents?.findFault('setup')) || accepts(own);
    const isOver = await waitUntil(isSettled, limitMs);
    if (server.wasRefused && !refused.has(command)) {
      refused.add(command);
      await server.stop();
      if (!isStopped) server = start();
      return listen();
    }
    const fault = agents?.findFault('setup');
    if (fault) throw fault;
    if (isOver && !server.ending) return;
    const what = server.ending
      ? `${server.ending} before it listened`
      : `did not listen within ${limitMs / 1000} s`;
    throw new Failure(
      'setup',
      'SERVER_START',
      `--server-cmd ${what} on port ${port}.${server.child.lastWords}`,
    );
  }

  const ready = listen().then(async () => {
    await server.guard();
    if (need) {
      await agents?.confirm(need).catch((failure) => {
        const { ending, child } = server;
        if (!ending || agents.findFault('setup')) throw failure;
        throw new Failure('setup', 'SERVER_START', `--server-cmd ${ending} as it started.${child.lastWords}`);
      });
    }
    return { origin: url.origin };
  });

  /** @type {(failure: Failure) => void} */
  let reportDeath;
  /** @type {Promise<Failure>} */
  const diedAlone = new Promise((resolve) => (reportDeath = resolve));
  let wasRead = false;
  let wasMeasured = false;
  return {
    ready,
    died: ready.then(() => Promise.race([deathOf(server.child, agents), diedAlone])),
    async read(isBoundary) {
      const reading = await server.meter.read(isBoundary);
      wasRead = true;
      wasMeasured ||= reading !== null;
      // A wrapper such as nodemon outlives its server.
      if (server.meter.isGone()) {
        const detail = server.child.lastWords;
        const failure = new Failure('server', 'SERVER_DIED', "The server's process ended.", { detail });
        setTimeout(reportDeath, WRAPPER_END_MS, failure).unref();
      }
      return reading;
    },
    instruments: agents,
    async stop() {
      isStopped = true;
      const gap = wasMeasured
        ? (server.meter.findDoubt() ?? agents?.findGap())
        : wasRead && !server.ending && NOT_HERE;
      for (const notice of [gap, await server.stop()]) if (notice) notify?.(notice);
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
