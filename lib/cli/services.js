/** `serve`, `monitor` and `worker`, which run until they are stopped. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { isLoopback, listeningUrl } from '../base/addresses.js';
import { UsageError, messageOf } from '../base/errors.js';
import { printable } from '../base/format.js';
import { readCertificates } from '../plan/endpoint.js';
import { collectGiven, parseGiven } from '../plan/given.js';
import { findScenario } from '../plan/scenario.js';
import { expandTweaks, parseTweak } from '../plan/tweak-specs.js';
import { publishMetrics } from '../target/metrics.js';
import { watchProcess } from '../target/process-tree.js';
import { ECHO_DIRECTORY_PATH } from '../target/target.js';
import { EXIT } from './exit-codes.js';
import { watchSignals } from './signals.js';

const DEFAULT_PORTS = { serve: 8080, monitor: 9464 };

/** @param {string} text */
const say = (text) => void process.stdout.write(`${printable(text)}\n`);

/**
 * @param {'serve' | 'monitor' | 'worker'} command
 * @param {import('../public.js').Options} options
 */
export async function runService(command, options) {
  const values = parseGiven(
    collectGiven(
      command,
      command === 'worker' ? options : { port: process.env.PORT || DEFAULT_PORTS[command], ...options },
    ),
  );
  const signal = watchSignals();
  if (command === 'worker') {
    if (!values.redis) throw new UsageError('worker needs --redis=URL');
    const { work } = await import('../run/hosts/redis/worker.js');
    const scenarios = values.offeredScenarios.map(findScenario);
    const { redis, localAddresses } = values;
    await work(
      {
        redis,
        localAddresses,
        scenarios,
        slots: values.workers ?? 1,
        ca: values.ca && readCertificates(values.ca),
      },
      say,
      signal,
    );
    return signal.reason;
  }
  const token = values.metricsToken ?? (process.env.SIGNALBENCH_METRICS_TOKEN || null);
  if (!token && !isLoopback(values.host)) {
    throw new UsageError(
      `Metrics on ${values.host} need a token; give --metrics-token, or set SIGNALBENCH_METRICS_TOKEN`,
    );
  }
  try {
    await (command === 'serve' ? serve(values, token) : monitor(values, token));
  } catch (/** @type {any} */ error) {
    if (!error.syscall) throw new UsageError(messageOf(error));
    throw new UsageError(
      `Cannot listen on ${values.host}, port ${error.port ?? values.port} (${error.code}); choose another --port or --host`,
    );
  }
  if (!signal.aborted) await once(signal, 'abort');
  return signal.reason ?? EXIT.passed;
}

/**
 * @param {Record<string, any>} values
 * @param {string | null} token
 */
async function serve({ server: servers, tweak, channel, join, app, host, port }, token) {
  const tweaks = expandTweaks(tweak);
  if (servers.length > 1 || tweaks.length > 1)
    throw new UsageError('serve runs one server; give one --server and one --tweak, which may be a+b');
  const { startServer } = await import('../../server/start.js');
  const channels = channel.filter(Boolean);
  const server = await startServer({
    server: servers[0],
    tweaks: parseTweak(tweaks[0]),
    app,
    hasDefaultRoom: join === 'login',
    channels,
    host,
    port,
  });
  const read = async () => {
    const { user, system } = process.cpuUsage();
    return { ...server.readStats(), cpuSeconds: (user + system) / 1e6, rssBytes: process.memoryUsage.rss() };
  };
  server.routes?.get('/metrics', publishMetrics(read, token));
  server.routes?.get(ECHO_DIRECTORY_PATH, (_, response) => void response.json(server.echo));
  const url = listeningUrl(host, server.port);
  say(`${servers[0]} (${tweaks[0]}) is listening at ${url}, with metrics at ${url}/metrics`);
  for (const [name, number] of Object.entries(server.echo?.ports ?? {}))
    say(`The ${name} echo listener has port ${number}`);
}

/**
 * @param {Record<string, any>} values
 * @param {string | null} token
 */
async function monitor({ pid, host, port }, token) {
  if (!pid) throw new UsageError("monitor needs --pid, the server's process id");
  const read = watchProcess(pid);
  if (!(await read())) throw new UsageError(`--pid: there is no process ${pid} to read`);
  const server = createServer(publishMetrics(read, token));
  await once(server.listen(port, host), 'listening');
  const url = listeningUrl(host, /** @type {import('node:net').AddressInfo} */ (server.address()).port);
  say(`Process ${pid} and its children have metrics at ${url}/metrics`);
}
