/** What `serve` and `monitor` publish. */
import { messageOf } from '../base/errors.js';
import { bearsToken } from '../base/listening.js';
import { formatMetrics } from './metrics.js';
import { scrubbedJson } from './profile/scrubbed.js';

/** Only a monitor that started its server has this metric: the number of processes with the agent in them. */
export const AGENTS_METRIC = 'signalbench_agents';
/** A request to the agent is a POST to the metrics' URL with this header, which a web page cannot make a browser send. */
export const REQUEST_HEADER = 'signalbench-request';
/** A profile whose tester has gone must not burden the server for ever. */
const ABANDONED_MS = 120_000;

/**
 * @param {() => Promise<import('./process-tree.js').Reading | null>} read
 * @param {string | null} token
 * @param {import('./agents.js').Agents} [agents]
 * @param {(text: string) => string} [scrub] for the server's secrets, which a tester elsewhere cannot know
 * @returns {import('node:http').RequestListener}
 */
export function publishMetrics(read, token, agents, scrub = String) {
  const requests = agents && agentRequests(agents);
  return async (request, response) => {
    if (token && !bearsToken(request.headers.authorization, token)) {
      return void response
        .writeHead(401, { 'www-authenticate': 'Bearer' })
        .end('A bearer token is needed.\n');
    }
    const name = request.headers[REQUEST_HEADER];
    if (request.method === 'POST' && name) {
      const answer = requests?.get(String(name));
      if (!answer) return void response.writeHead(404).end('There is no such request.\n');
      return void answer().then(
        (result) => response.end(scrubbedJson(result ?? null, scrub)),
        (error) => response.writeHead(500).end(messageOf(error)),
      );
    }
    requests?.get('keep-profile')?.();
    const reading = await read();
    if (!reading) return void response.writeHead(503).end('The process has ended.\n');
    const offer = agents ? `# TYPE ${AGENTS_METRIC} gauge\n${AGENTS_METRIC} ${agents.count()}\n` : '';
    response
      .writeHead(200, { 'content-type': 'text/plain; version=0.0.4' })
      .end(formatMetrics(reading) + offer);
  };
}

/** @param {import('./agents.js').Agents} agents */
function agentRequests(agents) {
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const stop = () => {
    clearTimeout(timer);
    timer = undefined;
    return agents.stopProfile();
  };
  const start = async (/** @type {boolean} */ watchesMemory) => {
    await agents.confirm('--profile');
    await agents.startProfile({ watchesMemory });
    clearTimeout(timer);
    timer = setTimeout(() => stop().catch(() => {}), ABANDONED_MS).unref();
  };
  /** @type {[string, () => Promise<unknown>][]} */
  const requests = [
    ['start-profile', () => start(false)],
    ['start-memory-profile', () => start(true)],
    ['keep-profile', async () => void timer?.refresh()],
    ['stop-profile', stop],
    ['holders', agents.findHolders],
    ['live-bytes', agents.readLiveBytes],
  ];
  return new Map(requests);
}
