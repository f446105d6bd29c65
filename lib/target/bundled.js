import { fileURLToPath } from 'node:url';
import { listeningUrl, portOf } from '../base/addresses.js';
import { Child } from '../base/child.js';
import { Failure } from '../base/errors.js';
import { readJsonLines } from '../base/json-lines.js';
import { within } from './agent-link.js';
import { openAgents } from './agents.js';
import { meterProcess } from './meter.js';
import { MIN_START_MS, agentConfig, deathOf, keepLog } from './server-child.js';

const MAIN = fileURLToPath(new URL('../../server/app/main.js', import.meta.url));

/**
 * Starts the bundled server, or the echo listener of a baseline channel, in a process of its own under the agent.
 * @param {import('./target.js').TargetContext} context
 * @returns {Promise<import('./target.js').Server>}
 */
export async function startBundled(context) {
  const { plan, params, logPath } = context;
  const { host, app, join, timeoutMs } = plan.settings;
  /** @type {import('../../server/app/start.js').ServerConfig} */
  const config = {
    server: params.server,
    app,
    hasDefaultRoom: join === 'login',
    channels: params.server ? [] : [String(params.channel)],
    host,
    port: plan.endpoint.origin ? portOf(new URL(plan.endpoint.origin)) : 0,
  };
  const agents = await openAgents(agentConfig(context));
  const child = new Child(process.execPath, [MAIN, JSON.stringify(config)], {
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    env: { ...process.env, ...agents.env },
  });
  keepLog(child, logPath, plan.scrub);

  const limitMs = Math.max(timeoutMs, MIN_START_MS);
  /** @type {Promise<any>} */
  const outcome = Promise.race([
    new Promise((resolve) => readJsonLines(/** @type {any} */ (child.process.stdio[3]), resolve)),
    child.ended.then((how) => ({ error: `it ${how}.${child.lastWords}` })),
    agents.faulted,
  ]);
  const ready = within(outcome, limitMs).then(async (started) => {
    const { port, echo, error } = started ?? { error: `no answer within ${limitMs / 1000} s` };
    if (error) {
      throw (
        agents.findFault('setup') ??
        new Failure('setup', 'SERVER_START', `The bundled server did not start: ${error}`)
      );
    }
    await agents.confirm('The bundled server');
    return {
      origin: listeningUrl(host, port || Object.values(echo.ports)[0]),
      socketIo: params.server === 'easyrtc' ? 2 : 4,
      echo,
    };
  });

  return {
    ready,
    died: ready.then(() => deathOf(child, agents)),
    read: meterProcess(Number(child.process.pid), agents).read,
    instruments: agents,
    async stop() {
      await child.stop();
      agents.close();
    },
  };
}
