/** `serve`, `monitor` and `worker`, which run until they are stopped. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { listeningUrl } from '../base/addresses.js';
import { UsageError, messageOf } from '../base/errors.js';
import { printable } from '../base/format.js';
import { listen, refuseUnguarded } from '../base/listening.js';
import { createScrubber } from '../base/secrets.js';
import { secretsInVariables, secretsOfCommand } from '../plan/command-secrets.js';
import { readCertificates } from '../plan/endpoint.js';
import { collectGiven, parseGiven } from '../plan/given.js';
import { findModule } from '../plan/modules.js';
import { expandTweaks, parseTweak } from '../plan/tweak-specs.js';
import { sumTraffic } from '../target/agent-figures.js';
import { meterFamily } from '../target/meter.js';
import { publishMetrics } from '../target/metrics-server.js';
import { startMonitored } from '../target/monitored.js';
import { watchFamily } from '../target/process-tree.js';
import { ECHO_DIRECTORY_PATH } from '../target/target.js';
import { EXIT } from './exit-codes.js';
import { watchSignals } from './signals.js';

const DEFAULT_PORTS = { serve: 8080, monitor: 9464 };
/** @type {(number | null)[]} a shell's exit codes for a program that it cannot run, or cannot find */
const NOT_STARTED = [126, 127];

/** @param {string} text */
const say = (text) => void process.stdout.write(`${printable(text)}\n`);

/**
 * @param {'serve' | 'monitor' | 'worker'} command
 * @param {import('../public.js').Options} options
 * @param {string[]} [serverWords] the command that `monitor` is to start
 */
export async function runService(command, options, serverWords = []) {
  // Where monitor starts the server, $PORT is meant for that.
  const port =
    (serverWords.length === 0 && process.env.PORT) || DEFAULT_PORTS[/** @type {'serve'} */ (command)];
  const values = parseGiven(collectGiven(command, command === 'worker' ? options : { port, ...options }));
  const signal = watchSignals();
  if (command === 'worker') {
    if (!values.redis) throw new UsageError('worker needs --redis=URL');
    const { work } = await import('../run/hosts/redis/worker.js');
    const offered = [
      ...values.offeredScenarios.map((/** @type {string} */ path) => findModule('scenario', path)),
      ...values.offeredProtocols.map((/** @type {string} */ path) => findModule('protocol', path)),
      ...values.offeredParsers.map((/** @type {string} */ path) => findModule('parser', path)),
    ];
    const { redis, localAddresses } = values;
    await work(
      {
        redis,
        localAddresses,
        offered,
        slots: values.workers ?? 1,
        ca: values.ca && readCertificates(values.ca),
      },
      say,
      signal,
    );
    return signal.reason;
  }
  const token = values.metricsToken ?? (process.env.SIGNALBENCH_METRICS_TOKEN || null);
  refuseUnguarded('Metrics', values.host, token);
  try {
    if (serverWords.length > 0) return await monitorCommand(values, token, serverWords, signal);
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
  // The server runs in this process, so it takes the agent's parts directly.
  const { watchGauges } = await import('../../server/agent/gauges.js');
  const { onEasyrtc } = await import('../../server/agent/libraries.js');
  const { tweakAtListen } = await import('../../server/agent/tweaks.js');
  const { startServer } = await import('../../server/app/start.js');
  const gauges = watchGauges();
  const parts = parseTweak(tweaks[0]);
  /** @type {Promise<never>} */
  const fault = new Promise((_, reject) =>
    onEasyrtc((easyrtc) =>
      tweakAtListen(easyrtc, parts, { onFault: (message) => reject(new Error(message)) }),
    ),
  );
  const channels = channel.filter(Boolean);
  const config = { server: servers[0], app, hasDefaultRoom: join === 'login', channels, host, port };
  const server = await Promise.race([startServer(config), fault]);
  gauges.start();
  const read = async () => {
    const { user, system } = process.cpuUsage();
    const { traffic, ...inside } = gauges.read(true);
    const outside = { cpuSeconds: (user + system) / 1e6, rssBytes: process.memoryUsage.rss() };
    return { ...inside, ...sumTraffic([traffic], null), ...outside };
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
  if (!pid) throw new UsageError("monitor needs the server's process id in --pid, or its command after --");
  const meter = meterFamily(watchFamily(pid), {});
  const read = () => meter.read(false);
  if ((await meter.survey()).processes.length === 0)
    throw new UsageError(`--pid: there is no process ${pid} to read`);
  const url = await listen(createServer(publishMetrics(read, token)), host, port);
  say(`The server under process ${pid} has metrics at ${url}/metrics`);
}

/**
 * @param {Record<string, any>} values
 * @param {string | null} token
 * @param {string[]} words
 * @param {AbortSignal} signal
 * @returns {Promise<number>} the server's own exit code, unless a signal ended both
 */
async function monitorCommand({ pid, host, port }, token, words, signal) {
  if (pid) throw new UsageError('monitor takes --pid or a command after --; give one of them');
  const http = createServer();
  const url = await listen(http, host, port);
  const server = await startMonitored(words);
  const scrub = createScrubber([...secretsInVariables(process.env), ...secretsOfCommand(words.join(' '))]);
  http.on('request', publishMetrics(server.read, token, server.agents, scrub));
  if (server.pid) say(`The server under process ${server.pid} has metrics at ${url}/metrics`);
  const ending = await Promise.race([
    server.ended,
    signal.aborted ? null : once(signal, 'abort').then(() => null),
  ]);
  const killing = await server.stop();
  if (killing) say(killing);
  if (!ending) return signal.reason;
  if (!server.pid || NOT_STARTED.includes(ending.code))
    throw new UsageError(`The command ${words[0]} could not be started; check what follows --`);
  say(`The server ${ending.how}.`);
  return ending.code ?? EXIT.failed;
}
