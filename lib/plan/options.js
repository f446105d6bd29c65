/** Every option, declared once: its flag, help and plan-file key, how it is read, and how reports treat it. */
import { formatBytes, formatMs, formatNumber, formatShare } from '../base/format.js';
import { CHANNELS } from '../channels/traits.js';
import { COMMAND_CREDENTIALS, URL_CREDENTIALS, VALUE_OF_PAIR, WHOLE_VALUE } from './redaction.js';
import { formatStages, parseStages } from './stages.js';
import * as values from './values.js';

/**
 * @typedef {object} Option
 * @property {string} flag
 * @property {string} key its name in a trial's params (when it sweeps) or in the plan's settings
 * @property {string} help
 * @property {(text: string) => any} [parse] text stays as typed without one
 * @property {string[]} [aliases]
 * @property {string} [fallback] the default, as it would be typed
 * @property {string} [bare] what the flag means when it is given with no value
 * @property {'sweep' | 'repeated' | 'switch'} [kind] one value unless it says otherwise
 * @property {string[]} [commands] those that make load, unless it says otherwise
 * @property {boolean} [common] the main help lists it too
 * @property {(value: any) => string} [label] names a variant by this value. It makes the option one of a trial's params
 * @property {number} [rank] the order of labels. Of the params that differ, the lowest is what a sweep compares
 * @property {import('./redaction.js').Redaction} [redact] where its value holds a secret, never stored or shown
 * @property {boolean} [stored] false keeps it out of the record, as it does not change what is measured
 * @property {boolean} [compared] `compare` warns when runs differ in it, as it does for every param
 * @property {boolean} [perScenario] only for the scenarios that list it in their `defaults`
 */

const { oneOf, wholeNumber, parseDuration, parsePositiveDuration } = values;
export const MAX_WORKERS = 256;
const SEARCHES = ['capacity', 'diagnose', 'forecast'];
const LOAD = ['run', ...SEARCHES];
const RESULTS = [...LOAD, 'report', 'compare'];
const clientCount = wholeNumber(1, values.MAX_CLIENTS);
/** @type {(name: string, format?: (value: any) => string) => (value: any) => string} */
const named =
  (name, format = String) =>
  (value) =>
    `${name}=${format(value)}`;
const formatMbit = (/** @type {number} */ bytesPerSecond) =>
  `${formatNumber((8 * bytesPerSecond) / 1e6)} Mbit`;
const formatSizes = (/** @type {number | number[]} */ sizes) => `${[sizes].flat().join(' B..')} B`;

// prettier-ignore
/** @type {Record<string, Option[]>} */
export const OPTION_GROUPS = {
  Load: [
    { flag: 'no-of-connection', aliases: ['n', 'no-of-connections', 'connections'], key: 'connections', kind: 'sweep', parse: clientCount, fallback: '100',
      label: named('n'), rank: 240, common: true,
      help: 'Clients that join and stay; for capacity, the first count to try; for forecast, the count to forecast' },
    { flag: 'no-of-concurrent-connections', aliases: ['c', 'concurrency'], key: 'concurrency', kind: 'sweep', parse: clientCount, fallback: '5',
      label: named('c'), rank: 90, common: true,
      help: 'Joins in flight at once (closed loop)' },
    { flag: 'rate', key: 'rate', kind: 'sweep', parse: values.parseRate,
      label: named('rate'), rank: 140,
      help: 'Joins started per second (open loop), in place of -c' },
    { flag: 'arrival', key: 'arrival', parse: oneOf('steady', 'ramp', 'poisson'), fallback: 'steady', compared: true,
      help: 'How joins and messages are paced: steady, ramp (from 0 up to the rate) or poisson' },
    { flag: 'room-size', key: 'roomSize', kind: 'sweep', parse: clientCount,
      label: named('room-size'), rank: 80, common: true,
      help: 'Clients per room; one room without it' },
    { flag: 'duration', key: 'durationMs', parse: parseDuration,
      label: named('duration', formatMs), rank: 220, common: true,
      help: 'How long the clients stay, and act, after the last has joined' },
    { flag: 'stage', aliases: ['stages'], key: 'stages', kind: 'repeated', parse: parseStages, commands: ['run'],
      label: named('stages', formatStages), rank: 215, common: true,
      help: 'DURATION:CLIENTS moves the number online along a straight line; repeat it, in place of -n, -c, --rate and --duration' },
    { flag: 'restart-at', key: 'restartAtMs', kind: 'sweep', parse: parsePositiveDuration, label: named('restart-at', formatMs), rank: 212,
      help: 'Restart the server this long into --duration or the stages, as a deploy does; the clients come back' },
    { flag: 'timeout', key: 'timeoutMs', parse: parsePositiveDuration, fallback: '30s', compared: true,
      help: 'Deadline for a login or a reply, and the longest wait for missing messages' },
    { flag: 'repeat', key: 'repeat', parse: wholeNumber(1, 1000),
      help: 'Trials per combination, interleaved: 1, or 5 when tweaks, servers of your own or a baseline are compared; for capacity, how often a count must pass' },
    { flag: 'seed', key: 'seed', parse: wholeNumber(0, 2 ** 32 - 1),
      help: 'Makes the random choices repeatable' },
    { flag: 'max-connections', key: 'maxConnections', parse: clientCount, fallback: '10000', commands: SEARCHES,
      help: 'The ceiling of the search; forecast stops at a fifth of -n without it' },
    { flag: 'hold', key: 'holdMs', parse: parseDuration, fallback: '60s', commands: SEARCHES,
      help: 'How long the final count must hold; 0s leaves that out, as forecast always does' },
  ],
  Scenario: [
    { flag: 'scenario', key: 'scenario', fallback: 'join',
      label: String, rank: 70, common: true,
      help: 'What the clients do: a bundled scenario, or the path of your own module' },
    { flag: 'message-rate', key: 'messageRate', kind: 'sweep', parse: values.parseRate, perScenario: true,
      label: named('message-rate'), rank: 150,
      help: 'Messages a second from each client' },
    { flag: 'senders', key: 'senders', kind: 'sweep', parse: values.parseShare, label: named('senders', formatShare), rank: 155,
      help: 'The share of the clients who send, such as 10%; the rest only listen' },
    { flag: 'payload', key: 'payloadBytes', kind: 'sweep', parse: values.parsePayload, perScenario: true,
      label: named('payload', formatSizes), rank: 160,
      help: 'Size of a message: 1B to 1MiB, a range such as 1B..64KiB, or random' },
    { flag: 'mesh', key: 'mesh', kind: 'switch', perScenario: true,
      label: (isMesh) => (isMesh ? 'mesh' : 'pairs'), rank: 230,
      help: 'call: everyone calls everyone in the room, not in pairs' },
    { flag: 'stay', key: 'stayMs', kind: 'sweep', parse: parsePositiveDuration,
      label: named('stay', formatMs), rank: 210,
      help: 'The mean length of a visit, after which a client leaves and another takes its place' },
    { flag: 'rooms', key: 'rooms', kind: 'sweep', parse: oneOf('same', 'new'), label: named('rooms'), rank: 85,
      help: 'new gives each visit a room of its own, which shows what a server keeps for each room' },
    { flag: 'channel', key: 'channel', kind: 'sweep', parse: oneOf(...CHANNELS), perScenario: true, commands: [...LOAD, 'serve'],
      label: String, rank: 20,
      help: `What echo and throughput run over: ${CHANNELS.join(', ')}` },
    { flag: 'streams', key: 'streams', kind: 'sweep', parse: wholeNumber(1, 1000), perScenario: true,
      label: named('streams'), rank: 180,
      help: 'echo: streams on each connection' },
    { flag: 'chunk-size', key: 'chunkBytes', kind: 'sweep', parse: values.parseMessageSize, perScenario: true,
      label: named('chunk-size', formatSizes), rank: 170,
      help: 'echo: send each payload as a stream of chunks of this size' },
    { flag: 'direction', key: 'direction', kind: 'sweep', parse: oneOf('upload', 'download'), perScenario: true,
      label: String, rank: 190,
      help: 'throughput: upload or download' },
    { flag: 'bytes', key: 'transferBytes', kind: 'sweep', parse: values.parseSize, perScenario: true,
      label: named('bytes', formatBytes), rank: 200,
      help: 'throughput: move this much on each connection, in place of --duration' },
    { flag: 'ice-server', key: 'iceServers', kind: 'repeated', redact: WHOLE_VALUE,
      help: 'webrtc: a STUN or TURN URL; host candidates only without one' },
  ],
  Clients: [
    { flag: 'protocol', key: 'protocol', fallback: 'easyrtc', compared: true, common: true,
      help: 'What the server speaks: easyrtc, peerjs, y-webrtc, naf, or the path of your own module' },
    { flag: 'transport', key: 'transport', kind: 'sweep', parse: oneOf('websocket', 'polling', 'upgrade'), fallback: 'websocket',
      label: String, rank: 40,
      help: 'websocket, polling, or upgrade (polling first, as a browser does)' },
    { flag: 'ack', key: 'ack', kind: 'sweep', parse: oneOf('always', 'never'), fallback: 'always',
      label: named('ack'), rank: 50,
      help: "never leaves the server's pushes unanswered" },
    { flag: 'client', key: 'client', kind: 'sweep', parse: oneOf('fast', 'plain'), fallback: 'fast',
      label: named('client'), rank: 60,
      help: 'plain is the stock socket.io-client or ws, for cross-checks' },
    { flag: 'reading', key: 'reading', parse: oneOf('auto', 'prompt'), fallback: 'auto',
      help: 'auto lets most clients read in batches under heavy traffic; prompt times every delivery' },
    { flag: 'app', key: 'app', parse: values.parseName, fallback: 'default', compared: true,
      help: 'The EasyRTC application to log in to' },
    { flag: 'room', key: 'room', parse: values.parseName, compared: true,
      help: "The room to join; the server's default room without it" },
    { flag: 'join', key: 'join', parse: oneOf('login', 'after'), fallback: 'login', commands: [...LOAD, 'serve'], compared: true,
      help: 'Join the room in the login, or after it with a command; the bundled server then has no default room' },
    { flag: 'users', key: 'users', compared: true,
      help: 'A CSV file, one identity a row: username, credential.KEY, header.NAME, auth.KEY, query.KEY' },
  ],
  'Bundled server': [
    { flag: 'server', key: 'server', kind: 'sweep', parse: oneOf('open-easyrtc', 'easyrtc'), fallback: 'open-easyrtc', commands: [...LOAD, 'serve'],
      label: String, rank: 30,
      help: 'open-easyrtc or easyrtc' },
    { flag: 'tweak', key: 'tweak', kind: 'sweep', fallback: 'stock', commands: [...LOAD, 'serve'],
      label: String, rank: 10, common: true,
      help: 'name, name:key=value, a+b, or the path of your own module; also with --server-cmd' },
    { flag: 'profile', key: 'profile', kind: 'switch', compared: true,
      help: 'Say why the server slows down and in whose code; also with --server-cmd, or a monitor in --metrics-url' },
    { flag: 'host', key: 'host', parse: values.parseAddress, fallback: '127.0.0.1', commands: [...LOAD, 'serve', 'monitor'],
      help: 'The address to listen on' },
    { flag: 'port', key: 'port', parse: wholeNumber(0, 65535), commands: [...LOAD, 'serve', 'monitor'],
      help: 'The port for serve (8080) or monitor (9464), or the $PORT of a --server-cmd behind a proxy' },
  ],
  'Your own server': [
    { flag: 'url', key: 'url', parse: values.parseUrl, redact: URL_CREDENTIALS, common: true,
      help: 'Test this server in place of the bundled one' },
    { flag: 'server-cmd', key: 'serverCommands', kind: 'repeated', redact: COMMAND_CREDENTIALS, common: true,
      help: 'A command that starts your server afresh for each trial, on $PORT; repeat it to compare versions' },
    { flag: 'label', key: 'labels', kind: 'repeated',
      help: 'A name for each --server-cmd, in the same order' },
    { flag: 'pid', key: 'pid', parse: wholeNumber(1, 2 ** 31 - 1), commands: [...LOAD, 'monitor'], common: true,
      help: 'Read CPU and memory from the server at or under this process' },
    { flag: 'metrics-url', key: 'metricsUrl', parse: values.parseUrl, redact: URL_CREDENTIALS,
      help: 'Read CPU and memory from these Prometheus metrics' },
    { flag: 'metrics-token', key: 'metricsToken', commands: [...LOAD, 'serve', 'monitor'], redact: WHOLE_VALUE,
      help: 'The bearer token of the metrics, and of --live beyond loopback; or set SIGNALBENCH_METRICS_TOKEN' },
    { flag: 'path', key: 'path', parse: values.parsePath,
      help: 'The path of the WebSocket, or of Socket.IO if not /socket.io' },
    { flag: 'namespace', key: 'namespace', parse: values.parsePath,
      help: 'The Socket.IO namespace, if not /' },
    { flag: 'header', aliases: ['headers'], key: 'headers', kind: 'repeated', parse: values.parseHeader, redact: VALUE_OF_PAIR,
      help: '"Name: value", sent with every request' },
    { flag: 'query', key: 'query', kind: 'repeated', parse: values.parsePair, redact: VALUE_OF_PAIR,
      help: 'KEY=VALUE for the query string' },
    { flag: 'auth', key: 'auth', kind: 'repeated', parse: values.parsePair, redact: VALUE_OF_PAIR,
      help: "KEY=VALUE for the Socket.IO handshake's auth" },
    { flag: 'credential', key: 'credential', kind: 'repeated', parse: values.parsePair, redact: VALUE_OF_PAIR,
      help: "KEY=VALUE for the credential of the login, on EasyRTC or a protocol of your own" },
    { flag: 'ca', key: 'ca', commands: [...LOAD, 'worker'],
      help: 'A PEM file of certificates to trust as well, for the server, its metrics and Redis' },
    { flag: 'cert', key: 'cert',
      help: 'A PEM file with a client certificate, for a server that asks for one; it may hold the key too' },
    { flag: 'key', key: 'key',
      help: "A PEM file with that certificate's key; if it is encrypted, set SIGNALBENCH_KEY_PASSPHRASE" },
    { flag: 'proxy', key: 'proxy', parse: values.parseProxy, redact: URL_CREDENTIALS, compared: true,
      help: 'An HTTP proxy to reach the server through, as http://name:password@host:port' },
    { flag: 'parser', key: 'parser', compared: true,
      help: "The server's Socket.IO parser, if not the default: msgpack, or the path of a module" },
    { flag: 'insecure', key: 'insecure', kind: 'switch', commands: [...LOAD, 'record'],
      help: 'Accept any certificate from the server' },
    { flag: 'browser', key: 'browser', commands: ['record'], stored: false,
      help: 'The path of Chrome, Chromium or Edge, if it is not found' },
    { flag: 'socket-io', key: 'socketIo', parse: wholeNumber(1, 4),
      help: "The server's Socket.IO generation, where the probe cannot find it" },
    { flag: 'settle', key: 'settleMs', parse: parseDuration, fallback: '2s',
      help: 'Rest between trials on a server that stays up' },
  ],
  'Impaired link': [
    { flag: 'latency', key: 'latencyMs', kind: 'sweep', parse: parseDuration,
      label: named('latency', formatMs), rank: 100,
      help: 'Delay each way' },
    { flag: 'jitter', key: 'jitterMs', kind: 'sweep', parse: parseDuration,
      label: named('jitter', formatMs), rank: 110,
      help: 'The delay varies by up to this much, up or down' },
    { flag: 'loss', key: 'loss', kind: 'sweep', parse: values.parseShare,
      label: named('loss', formatShare), rank: 120,
      help: 'Share of packets lost, such as 1%; a simulated stall on TCP' },
    { flag: 'bandwidth', key: 'bandwidthBytesPerSecond', kind: 'sweep', parse: values.parseBandwidth,
      label: named('bandwidth', formatMbit), rank: 130,
      help: 'Cap on each connection, each way, such as 10Mbit' },
    { flag: 'impaired', key: 'impaired', kind: 'sweep', parse: values.parseShare, label: named('impaired', formatShare), rank: 135,
      help: 'The share of the clients who are behind this link, such as 5%; all without it' },
  ],
  Generator: [
    { flag: 'workers', key: 'workers', parse: wholeNumber(1, MAX_WORKERS), commands: [...LOAD, 'worker'], compared: true,
      help: 'Generator processes, automatic without it; for worker, how many this machine offers' },
    { flag: 'redis', key: 'redis', parse: values.parseRedisUrl, commands: [...LOAD, 'worker'], redact: URL_CREDENTIALS,
      help: 'Run the workers on other machines through this Redis URL' },
    { flag: 'local-address', key: 'localAddresses', kind: 'repeated', parse: values.parseAddress, commands: [...LOAD, 'worker'],
      help: 'A source address; give several to get past the local port range' },
    { flag: 'offer-scenario', key: 'offeredScenarios', kind: 'repeated', commands: ['worker'],
      help: 'The path of a scenario of your own that this worker may run' },
    { flag: 'offer-protocol', key: 'offeredProtocols', kind: 'repeated', commands: ['worker'],
      help: 'The path of a protocol of your own that this worker may run' },
    { flag: 'offer-parser', key: 'offeredParsers', kind: 'repeated', commands: ['worker'],
      help: 'The path of a Socket.IO parser of your own that this worker may use' },
  ],
  Results: [
    { flag: 'threshold', aliases: ['thresholds'], key: 'thresholds', kind: 'repeated', commands: RESULTS, common: true,
      help: "A condition to pass, such as 'roundtrip.p95<500ms' or 'errorRate<1%'" },
    { flag: 'baseline', key: 'baseline', commands: ['run', 'report', 'compare'],
      help: "The stored run that a threshold such as 'server.cpuSeconds<baseline+20%' compares with; the first variant or run without it" },
    { flag: 'abort-on-fail', key: 'abortOnFail', kind: 'switch',
      help: 'End the run, with exit 99, once a threshold can no longer hold; in a search, end only that trial' },
    { flag: 'plan', key: 'plan', stored: false, common: true,
      help: 'A YAML or JSON file with these same names; flags win over it' },
    { flag: 'out', key: 'out', commands: [...RESULTS, 'record'], stored: false, common: true,
      help: 'The folder to write, if not reports/<time>-<scenario>, or load for record' },
    { flag: 'json', key: 'json', kind: 'switch', commands: RESULTS, stored: false, common: true,
      help: 'Print the summary as JSON, and nothing else, on stdout' },
    { flag: 'live', key: 'live', parse: values.parseListener, bare: 'true', stored: false, common: true,
      help: 'Serve a live page, and /metrics for Prometheus, on loopback; or --live=PORT, or ADDRESS:PORT with --metrics-token' },
    { flag: 'progress', key: 'progress', parse: oneOf('auto', 'lines', 'json', 'none'), fallback: 'auto', stored: false,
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
  return OPTIONS.find(({ flag, aliases = [] }) => [flag, ...aliases].map(fold).includes(fold(name)));
}
