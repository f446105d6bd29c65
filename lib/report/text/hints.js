/** What each kind of error means, and what to try. docs/errors.md lists the same. */
import { classify, isOfClass } from '../../base/error-codes.js';
import { wordsOf } from '../../analysis/judge/blame.js';
import { joinSentences } from './sentences.js';

/** @typedef {import('../../base/error-codes.js').Side} Side */

/** @type {Record<import('../../base/error-codes.js').ErrorName, string>} */
const HINTS = {
  openFiles:
    'The tester ran out of open files; this is not the server\'s limit. Run "ulimit -n 65536" first, or add --workers.',
  localPorts:
    "The tester ran out of local ports, or --local-address is not one of its own; this is not the server's limit. Give more addresses, or widen net.ipv4.ip_local_port_range.",
  notListening:
    'Nothing listens at that address. Check that the server is running, and the host and port in --url.',
  unknownHost: 'The host name does not resolve. Check the spelling in --url.',
  noRoute: 'There is no way through to that host. Check the address and any firewall.',
  certificateNeeded: 'Give a client certificate with --cert, and its key with --key.',
  certificateRefused:
    'Check that the certificate in --cert has not expired, that the server trusts its authority, and that the file has any intermediate certificates too.',
  proxyLogin: "Give the proxy's login as --proxy=http://name:password@host:port, percent-encoded.",
  proxyRefused:
    "The proxy does not allow this tunnel. It must allow CONNECT to the server's host and port; many allow only port 443.",
  proxyDown:
    'This is the proxy, not the server. Check that it is running, its limit on connections, and the address in --proxy.',
  noTunnel:
    "The proxy opened no tunnel, so either it or the server behind it is down or full. Check --url, and see the proxy's log.",
  parser: 'The clients and the server must use the same Socket.IO parser, which --parser sets.',
  loginRefused:
    "The server refused a request of the scenario's beforeConnect. Check its path, and the name and password that it sends.",
  loginLate:
    "The scenario's beforeConnect did not end within --timeout. Either the login service is slow, or the function waits for something that never comes.",
  untrusted:
    "The server's certificate is not trusted for this host. Give its authority with --ca, or skip the check with --insecure.",
  tls: 'The TLS handshake failed. If the server speaks plain HTTP, use http:// in --url.',
  redirect:
    "The server redirects. Put the address that it names in --url. If that is a login page, log in with a scenario's beforeConnect.",
  forbidden:
    "The server or its proxy refuses these clients. Give what it expects with --header (Authorization, Cookie or Origin), --query, --users or --cert, or log in with a scenario's beforeConnect.",
  notFound: 'There is no Socket.IO at that path. Check the port, or set --path.',
  badRequest:
    'The server does not know this session or transport. With polling, check that a load balancer has sticky sessions. With WebSocket, check that a proxy passes the Upgrade header on.',
  tooLarge:
    "The message is larger than the channel or the server allows. Lower --payload, set --chunk-size, or raise the server's maxHttpBufferSize.",
  tooManyRequests: 'A rate limiter is refusing the tester. Exempt its address, or lower -c or --rate.',
  http: 'The server or its proxy answers with an error. See their logs, and the limit on connections in the proxy.',
  transport: 'The server does not take this transport. Set --transport to the one it offers.',
  version: 'Socket.IO 1 to 4 are supported. If the probe could not tell which, give --socket-io.',
  protocol:
    "Give the server's protocol with --protocol: docs/protocols.md lists the bundled ones, and shows how to write your own. If the protocol is right, check the port and path in --url, and see in the server's log why its login does not answer; a login gets a quarter of --timeout, and at least 8 s.",
  rehearsal:
    'The server does not answer as the scenario expects. If the app has changed since it was recorded, record it again. If it has not, look in the server for what holds that message back. If the difference is harmless, take that message out of the scenario\'s "expects".',
  namespace: 'Check --namespace.',
  middleware:
    "A Socket.IO middleware refused the connection. Give what it expects with --auth, --query, --header or --users, or log in with a scenario's beforeConnect.",
  scenarioLate: "The scenario's function must return when user.signal aborts.",
  generatorLost:
    'A generator process ended or got stuck. Check its machine for a lack of memory, and the scenario for an endless loop.',
  connectLate:
    'The server did not accept the connection in time. If no client got in, check the address and any firewall.',
  replyLate: 'The server did not answer in time.',
  heartbeat: 'Heartbeats stopped, so the server was stalled for longer than its pingTimeout. Lower the load.',
  disconnected: 'The server disconnected the client on purpose. See its log.',
  closed:
    'The server or a proxy closed the connection, and its log should say why. If no client got in, it may expect https://, or another --parser.',
  malformed:
    'What came back is not valid. Check that --url leads to Socket.IO, that --parser names its parser, and that no proxy alters the data.',
  notReading:
    'The server sends, or was sent, more than it reads. If the load is meant to be this high, the server is too far behind; otherwise lower --message-rate or --payload.',
  frozen: 'Look for an endless loop, a blocking call or a stopped process.',
  died: 'See its log, which is in logs/ if signalbench started it, and whether it ran out of memory.',
  noProgress: 'The other errors of this trial say why.',
  start:
    'The server must stay in the foreground and listen on $PORT, and its tweaks must load. Its output is in logs/.',
  noAgent:
    'Keep $NODE_OPTIONS in the command. For a server behind ssh or docker, start it there with "signalbench monitor -- COMMAND" and add --metrics-url.',
  noEasyrtc: 'Tweaks need a server that loads easyrtc or open-easyrtc from its own files, not from a bundle.',
  tweak: "Mend the tweak at that line. The server's output is in logs/.",
  portTaken: 'Stop what is listening there, or choose another port in --url.',
  noMetrics:
    'Check --metrics-url and --metrics-token. The server needs the default metrics of prom-client, or "signalbench monitor" beside it.',
  noEcho: 'Start "signalbench serve --channel=..." there, with the channels to test.',
  missingPackage: 'Install the optional package with npm, or choose another --channel.',
  exception: 'Mend the module at that line.',
  tooFewWorkers:
    'Start more with "signalbench worker --redis=URL", wait until they are free, or lower --workers.',
  workerMismatch:
    'Give every worker the same signalbench version, and your own modules with --offer-scenario, --offer-protocol and --offer-parser.',
  redis: 'Check that Redis is up, and the address, password and --ca for --redis.',
  other: "See the server's log for the cause.",
};

/** @type {Partial<typeof HINTS>} on a plain WebSocket, advice about Socket.IO would mislead */
const WEBSOCKET_HINTS = {
  tooLarge:
    "The message is larger than the server allows. Lower --payload, or raise the server's maxPayload.",
  disconnected:
    "The server closed the WebSocket on purpose. If nobody got in, check the path in --url, and the protocol module's path and subprotocols. Otherwise see the server's log.",
  heartbeat: 'A browser gives up after that long a silence. Lower the load.',
  malformed:
    'What came back is not valid. Check that --url leads to a WebSocket server, and that no proxy alters the data.',
};
const NO_WEBSOCKET =
  'No WebSocket opens at that path. Check the port and path in --url, and that any proxy passes the Upgrade header on.';
const HUNG_UP = 'The server or a proxy closed the connection, and its log should say why.';
const ONLY_SOME = 'Other clients got in, and this run does not show why these did not.';

/**
 * What is known from the code alone.
 * @param {{ stage: string, code: string }} error
 * @param {import('../../record/schema.js').ProtocolTraits} protocol
 * @returns {{ side: Side, hint: string }}
 */
export function explain(error, { hints, transport }) {
  const own = hints.find(({ codes }) => codes.includes(error.code));
  if (own) return { side: own.side, hint: own.hint };
  const { name, side } = classify(error);
  if (name === 'closed' && error.stage === 'stay') return { side, hint: HUNG_UP };
  if (transport !== 'websocket') return { side, hint: HINTS[name] };
  if (/^HTTP_(200|400|404|426)$/.test(error.code)) return { side: 'setup', hint: NO_WEBSOCKET };
  return { side, hint: WEBSOCKET_HINTS[name] ?? HINTS[name] };
}

/**
 * What the trial shows of an error: its cause if it has one, and otherwise what its code means.
 * @param {import('../../analysis/judge/trial.js').JudgedTrial['errors'][number]} problem
 * @param {import('../../analysis/judge/trial.js').JudgedTrial} trial
 * @returns {{ side: Side, hint: string, advice: string }} the advice is the end of the hint
 */
export function explainError({ error, cause }, { header, figures }) {
  const isOnlySome = isOfClass(error, 'denied') && figures.clients.joined > 0 && error.stage !== 'return';
  const usual = isOnlySome
    ? { side: /** @type {Side} */ ('server'), hint: ONLY_SOME }
    : explain(error, header.protocol);
  const words = cause && wordsOf(cause);
  const evidence = words?.evidence ?? [];
  // A protocol knows its own server's settings best.
  const isOwn =
    usual.side === cause?.side && header.protocol.hints.some(({ codes }) => codes.includes(error.code));
  const advice = (!isOwn && words?.advice) || usual.hint;
  return { side: cause?.side ?? usual.side, hint: joinSentences(...evidence, advice), advice };
}
