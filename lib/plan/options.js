/** Every option, declared once. The flag, its help, the plan-file key and its validation come from here. */
import * as values from './values.js';

/**
 * @typedef {object} Option
 * @property {string} flag
 * @property {string} key its name in a trial's params (when it sweeps) or in the plan's settings
 * @property {string} help
 * @property {(text: string) => any} [parse] text stays as typed without one
 * @property {string[]} [aliases]
 * @property {string} [fallback] the default, as it would be typed
 * @property {'sweep' | 'repeated' | 'switch'} [kind] one value unless it says otherwise
 * @property {string[]} [commands] `run` and `capacity` unless it says otherwise
 * @property {boolean} [secret] its value is never stored or shown
 * @property {boolean} [perScenario] only for the scenarios that list it in their `defaults`
 */

const MAX_CLIENTS = 1_000_000;
export const CHANNELS = ['relay', 'webrtc', 'websocket', 'https', 'tcp', 'quic', 'webtransport-h2'];

/**
 * Two channels run between EasyRTC clients. The others are baselines to an echo listener.
 * @param {string | null} channel
 * @returns {channel is string}
 */
export function isBaseline(channel) {
  return channel !== null && !['relay', 'webrtc'].includes(channel);
}

const { oneOf, wholeNumber, parseDuration, parsePositiveDuration } = values;
const LOAD = ['run', 'capacity'];
const RESULTS = [...LOAD, 'report', 'compare'];
const clientCount = wholeNumber(1, MAX_CLIENTS);

// prettier-ignore
/** @type {Record<string, Option[]>} */
export const OPTION_GROUPS = {
  Load: [
    { flag: 'no-of-connection', aliases: ['n', 'no-of-connections'], key: 'connections', kind: 'sweep', parse: clientCount, fallback: '100',
      help: 'Clients that join and stay; for capacity, the first count to try' },
    { flag: 'no-of-concurrent-connections', aliases: ['c'], key: 'concurrency', kind: 'sweep', parse: clientCount, fallback: '5',
      help: 'Joins in flight at once (closed loop)' },
    { flag: 'rate', key: 'rate', kind: 'sweep', parse: values.parseRate,
      help: 'Joins started per second (open loop), in place of -c' },
    { flag: 'arrival', key: 'arrival', parse: oneOf('steady', 'ramp', 'poisson'), fallback: 'steady',
      help: 'How joins and messages are paced: steady, ramp (from 0 up to the rate) or poisson' },
    { flag: 'room-size', key: 'roomSize', kind: 'sweep', parse: clientCount,
      help: 'Clients per room; one room without it' },
    { flag: 'duration', key: 'durationMs', parse: parseDuration,
      help: 'How long the clients stay, and act, after the last has joined' },
    { flag: 'timeout', key: 'timeoutMs', parse: parsePositiveDuration, fallback: '30s',
      help: 'Deadline for each stage of each client' },
    { flag: 'repeat', key: 'repeat', parse: wholeNumber(1, 1000),
      help: 'Trials per combination, interleaved: 1, or 5 when tweaks are compared; for capacity, how often a count must pass' },
    { flag: 'seed', key: 'seed', parse: wholeNumber(0, 2 ** 32 - 1),
      help: 'Makes the random choices repeatable' },
    { flag: 'max-connections', key: 'maxConnections', parse: clientCount, fallback: '10000', commands: ['capacity'],
      help: 'The ceiling of the search' },
  ],
  Scenario: [
    { flag: 'scenario', key: 'scenario', fallback: 'join',
      help: 'What the clients do: a name listed below, or the path of your own module' },
    { flag: 'message-rate', key: 'messageRate', kind: 'sweep', parse: values.parseRate, perScenario: true,
      help: 'Messages a second from each client' },
    { flag: 'payload', key: 'payloadBytes', kind: 'sweep', parse: values.parsePayload, perScenario: true,
      help: 'Size of a message: 1B to 1MiB, a range such as 1B..64KiB, or random' },
    { flag: 'mesh', key: 'mesh', kind: 'switch', perScenario: true,
      help: 'call: everyone calls everyone in the room, not in pairs' },
    { flag: 'stay', key: 'stayMs', kind: 'sweep', parse: parsePositiveDuration, perScenario: true,
      help: 'churn: the mean length of a visit' },
    { flag: 'channel', key: 'channel', kind: 'sweep', parse: oneOf(...CHANNELS), perScenario: true, commands: [...LOAD, 'serve'],
      help: `What echo and throughput run over: ${CHANNELS.join(', ')}` },
    { flag: 'streams', key: 'streams', kind: 'sweep', parse: wholeNumber(1, 1000), perScenario: true,
      help: 'echo: streams on each connection' },
    { flag: 'chunk-size', key: 'chunkBytes', kind: 'sweep', parse: values.parseMessageSize, perScenario: true,
      help: 'echo: send each payload as a stream of chunks of this size' },
    { flag: 'direction', key: 'direction', kind: 'sweep', parse: oneOf('upload', 'download'), perScenario: true,
      help: 'throughput: upload or download' },
    { flag: 'bytes', key: 'transferBytes', kind: 'sweep', parse: values.parseSize, perScenario: true,
      help: 'throughput: move this much on each connection, in place of --duration' },
    { flag: 'ice-server', key: 'iceServers', kind: 'repeated', secret: true,
      help: 'webrtc: a STUN or TURN URL; host candidates only without one' },
  ],
  Clients: [
    { flag: 'transport', key: 'transport', kind: 'sweep', parse: oneOf('websocket', 'polling', 'upgrade'), fallback: 'websocket',
      help: 'websocket, polling, or upgrade (polling first, as a browser does)' },
    { flag: 'ack', key: 'ack', kind: 'sweep', parse: oneOf('always', 'never'), fallback: 'always',
      help: "never leaves the server's pushes unanswered" },
    { flag: 'client', key: 'client', kind: 'sweep', parse: oneOf('fast', 'plain'), fallback: 'fast',
      help: 'plain is socket.io-client with its stock transport, for cross-checks' },
    { flag: 'app', key: 'app', parse: values.parseName, fallback: 'default',
      help: 'The EasyRTC application to log in to' },
    { flag: 'room', key: 'room', parse: values.parseName,
      help: "The room to join; the server's default room without it" },
    { flag: 'join', key: 'join', parse: oneOf('login', 'after'), fallback: 'login', commands: [...LOAD, 'serve'],
      help: 'Join the room in the login, or after it with a command; the bundled server then has no default room' },
    { flag: 'users', key: 'users',
      help: 'A CSV file, one identity a row: username, credential.KEY, header.NAME, auth.KEY, query.KEY' },
  ],
  'Bundled server': [
    { flag: 'server', key: 'server', kind: 'sweep', parse: oneOf('open-easyrtc', 'easyrtc'), fallback: 'open-easyrtc', commands: [...LOAD, 'serve'],
      help: 'open-easyrtc or easyrtc' },
    { flag: 'tweak', key: 'tweak', kind: 'sweep', fallback: 'stock', commands: [...LOAD, 'serve'],
      help: 'name, name:key=value, a+b, or the path of your own module' },
    { flag: 'profile', key: 'profile', kind: 'switch',
      help: 'Save CPU and heap profiles, and list the top functions' },
    { flag: 'host', key: 'host', parse: values.parseAddress, fallback: '127.0.0.1', commands: [...LOAD, 'serve', 'monitor'],
      help: 'The address to listen on' },
    { flag: 'port', key: 'port', parse: wholeNumber(0, 65535), commands: [...LOAD, 'serve', 'monitor'],
      help: 'The port for serve (8080) or monitor (9464), or the $PORT of a --server-cmd behind a proxy' },
  ],
  'Your own server': [
    { flag: 'url', key: 'url', parse: values.parseUrl,
      help: 'Test this server in place of the bundled one' },
    { flag: 'server-cmd', key: 'serverCommand',
      help: 'A command that starts your server afresh for each trial, on $PORT' },
    { flag: 'pid', key: 'pid', parse: wholeNumber(1, 2 ** 31 - 1), commands: [...LOAD, 'monitor'],
      help: 'Read CPU and memory from this process and its children' },
    { flag: 'metrics-url', key: 'metricsUrl', parse: values.parseUrl,
      help: 'Read CPU and memory from these Prometheus metrics' },
    { flag: 'metrics-token', key: 'metricsToken', secret: true, commands: [...LOAD, 'serve', 'monitor'],
      help: 'The bearer token of the metrics; or set SIGNALBENCH_METRICS_TOKEN' },
    { flag: 'path', key: 'path', parse: values.parsePath,
      help: 'The Socket.IO path, if not /socket.io' },
    { flag: 'namespace', key: 'namespace', parse: values.parsePath,
      help: 'The Socket.IO namespace, if not /' },
    { flag: 'header', key: 'headers', kind: 'repeated', parse: values.parseHeader, secret: true,
      help: '"Name: value", sent with every request' },
    { flag: 'query', key: 'query', kind: 'repeated', parse: values.parsePair, secret: true,
      help: 'KEY=VALUE for the query string' },
    { flag: 'auth', key: 'auth', kind: 'repeated', parse: values.parsePair, secret: true,
      help: "KEY=VALUE for the Socket.IO handshake's auth" },
    { flag: 'credential', key: 'credential', kind: 'repeated', parse: values.parsePair, secret: true,
      help: "KEY=VALUE for the EasyRTC login's credential" },
    { flag: 'ca', key: 'ca', commands: [...LOAD, 'worker'],
      help: 'A PEM file of certificates to trust as well, for the server, its metrics and Redis' },
    { flag: 'insecure', key: 'insecure', kind: 'switch',
      help: 'Accept any certificate from the server' },
    { flag: 'socket-io', key: 'socketIo', parse: wholeNumber(1, 4),
      help: "The server's Socket.IO generation, where the probe cannot find it" },
    { flag: 'settle', key: 'settleMs', parse: parseDuration, fallback: '2s',
      help: 'Rest between trials on a server that stays up' },
  ],
  'Impaired link': [
    { flag: 'latency', key: 'latencyMs', kind: 'sweep', parse: parseDuration,
      help: 'Delay each way' },
    { flag: 'jitter', key: 'jitterMs', kind: 'sweep', parse: parseDuration,
      help: 'The delay varies by up to this much, up or down' },
    { flag: 'loss', key: 'loss', kind: 'sweep', parse: values.parseShare,
      help: 'Share of packets lost, such as 1%; a simulated stall on TCP' },
    { flag: 'bandwidth', key: 'bandwidthBytesPerSecond', kind: 'sweep', parse: values.parseBandwidth,
      help: 'Cap on each connection, each way, such as 10Mbit' },
  ],
  Generator: [
    { flag: 'workers', key: 'workers', parse: wholeNumber(1, 256), commands: [...LOAD, 'worker'],
      help: 'Generator processes, automatic without it; for worker, how many this machine offers' },
    { flag: 'redis', key: 'redis', parse: values.parseRedisUrl, commands: [...LOAD, 'worker'],
      help: 'Run the workers on other machines through this Redis URL' },
    { flag: 'local-address', key: 'localAddresses', kind: 'repeated', parse: values.parseAddress, commands: [...LOAD, 'worker'],
      help: 'A source address; give several to get past the local port range' },
    { flag: 'offer-scenario', key: 'offeredScenarios', kind: 'repeated', commands: ['worker'],
      help: 'The path of a scenario of your own that this worker may run' },
  ],
  Results: [
    { flag: 'threshold', aliases: ['thresholds'], key: 'thresholds', kind: 'repeated', commands: RESULTS,
      help: "A condition to pass, such as 'roundtrip.p95<500ms' or 'errorRate<1%'" },
    { flag: 'plan', key: 'plan',
      help: 'A YAML or JSON file with these same names; flags win over it' },
    { flag: 'out', key: 'out', commands: RESULTS,
      help: 'The folder to write, if not reports/<time>-<scenario>' },
    { flag: 'json', key: 'json', kind: 'switch', commands: RESULTS,
      help: 'Print the summary as JSON, and nothing else, on stdout' },
    { flag: 'progress', key: 'progress', parse: oneOf('auto', 'lines', 'json', 'none'), fallback: 'auto',
      help: 'On stderr: auto (a bar on a terminal), lines, json (a line a second) or none' },
  ],
};

export const OPTIONS = Object.values(OPTION_GROUPS).flat();
export const SWEEPS = OPTIONS.filter((option) => option.kind === 'sweep');

/**
 * @param {Option} option
 * @param {string} command
 */
export function appliesTo(option, command) {
  return (option.commands ?? LOAD).includes(command);
}

/**
 * Finds an option by any of its names, whatever the letter case, and with `-`, `_` or nothing between words.
 * @param {string} name
 */
export function findOption(name) {
  const fold = (/** @type {string} */ text) => text.toLowerCase().replace(/[-_ ]/g, '');
  const summaryNames = ['connections', 'concurrency', 'headers'];
  return OPTIONS.find(({ flag, aliases = [], key }) =>
    [flag, ...aliases, ...summaryNames.filter((known) => known === key)].map(fold).includes(fold(name)),
  );
}
