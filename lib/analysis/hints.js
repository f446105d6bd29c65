/** What each cause of failure means, whose side it is on, and what to try. docs/errors.md lists the same. */

/** @typedef {'server' | 'tester' | 'network' | 'setup'} Side */

/** @type {[RegExp, Side, string][]} matched against `stage code`; the first match wins */
const HINTS = [
  [
    / E[MN]FILE$/,
    'tester',
    'The tester ran out of open files; this is not the server\'s limit. Run "ulimit -n 65536" first, or add --workers.',
  ],
  [
    / EADDR(NOTAVAIL|INUSE)$/,
    'tester',
    "The tester ran out of local ports, or --local-address is not one of its own; this is not the server's limit. Give more addresses, or widen net.ipv4.ip_local_port_range.",
  ],
  [
    / ECONNREFUSED$/,
    'server',
    'Nothing listens at that address. Check that the server is running, and the host and port in --url.',
  ],
  [/ (ENOTFOUND|EAI_AGAIN)$/, 'setup', 'The host name does not resolve. Check the spelling in --url.'],
  [
    / (EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)$/,
    'network',
    'There is no way through to that host. Check the address and any firewall.',
  ],
  [
    / (\w*CERT\w*|UNABLE_TO_VERIFY\w*)$/,
    'setup',
    "The server's certificate is not trusted for this host. Give its authority with --ca, or skip the check with --insecure.",
  ],
  [
    / (EPROTO|ERR_SSL\w*)$/,
    'setup',
    'The TLS handshake failed. If the server speaks plain HTTP, use http:// in --url.',
  ],
  [/ HTTP_3\d\d$/, 'setup', 'The server redirects. Put the address that it names in --url.'],
  [
    / HTTP_40[137]$/,
    'setup',
    'The server or its proxy refuses these clients. Give what it expects with --header (Authorization, Cookie or Origin), --query or --users.',
  ],
  [
    / (HTTP_404|NOT_SOCKET_IO)$/,
    'setup',
    'There is no Socket.IO at that path. Check the port, or set --path.',
  ],
  [
    / HTTP_400$/,
    'server',
    'The server does not know this session or transport. A load balancer needs sticky sessions for polling, and a proxy must pass the Upgrade header. Try another --transport.',
  ],
  [
    / (HTTP_413|PAYLOAD_TOO_LARGE)$/,
    'setup',
    "The message is larger than the channel or the server allows. Lower --payload, set --chunk-size, or raise the server's maxHttpBufferSize.",
  ],
  [
    / HTTP_429$/,
    'server',
    'A rate limiter is refusing the tester. Exempt its address, or lower -c or --rate.',
  ],
  [
    / HTTP_\d+$/,
    'server',
    'The server or its proxy answers with an error. See their logs, and the limit on connections in the proxy.',
  ],
  [
    / TRANSPORT_REFUSED$/,
    'setup',
    'The server does not take this transport. Set --transport to the one it offers.',
  ],
  [
    / VERSION_MISMATCH$/,
    'setup',
    'Socket.IO 1 to 4 are supported. If the probe could not tell which, give --socket-io.',
  ],
  [/ BAD_NAMESPACE$/, 'setup', 'Check --namespace.'],
  [
    / HANDSHAKE_REFUSED$/,
    'setup',
    'A Socket.IO middleware refused the connection. Give what it expects with --auth, --query, --header or --users.',
  ],
  [
    / LOGIN_GEN_FAIL$/,
    'server',
    'The room may be full: open-easyrtc admits 100 to a room unless roomMaxConnection is raised or 0. Or use --room-size. On easyrtc, first logins that race to create an application fail this way too.',
  ],
  [
    / LOGIN_BAD_AUTH$/,
    'setup',
    "The server's authenticate listener refused the login. Give what it expects with --credential or --users.",
  ],
  [/ LOGIN_APP_AUTH_FAIL$/, 'setup', 'The server does not have this application. Check --app.'],
  [
    / (LOGIN|MSG_REJECT)_BAD_ROOM$/,
    'server',
    'The room does not exist and may not be created, or it is full. Check --room and roomMaxConnection.',
  ],
  [
    / MSG_REJECT_TARGET_ROOM$/,
    'setup',
    'The sender is not in that room. If the server has no default room, give --room.',
  ],
  [
    / (LOGIN|MSG_REJECT)_\w+$/,
    'server',
    'EasyRTC rejected the message. Its log, at logLevel "debug", says why.',
  ],
  [/^scenario TIMEOUT$/, 'tester', "The scenario's function must return when user.signal aborts."],
  [
    /^generator TIMEOUT$| (WORKER_LOST|CRASH)$/,
    'tester',
    'A generator process ended or got stuck. Check its machine for a lack of memory, and the scenario for an endless loop.',
  ],
  [
    /^connect TIMEOUT$/,
    'server',
    'The server does not accept connections in time: it is overloaded, out of open files, or behind a firewall that drops them. Lower the load or raise --timeout.',
  ],
  [
    / TIMEOUT$/,
    'server',
    'The server did not answer in time: it is overloaded, or a listener never calls back. Lower the load or raise --timeout.',
  ],
  [
    / PING_TIMEOUT$/,
    'server',
    'Heartbeats stopped, so the server was stalled for longer than its pingTimeout. Lower the load.',
  ],
  [/ SERVER_DISCONNECT$/, 'server', 'The server disconnected the client on purpose. See its log.'],
  [
    / (CLOSED|ECONNRESET|EPIPE)$/,
    'server',
    "The server or a proxy closed the connection. Check that it is still up, its limits on open files and message size (maxHttpBufferSize), the proxy's idle timeout, and whether it expects https://.",
  ],
  [
    / (MALFORMED|OVERSIZED|HPE_\w+|CORRUPT_ECHO)$/,
    'server',
    'What came back is not valid. Check that --url leads to Socket.IO with its default parser, and that no proxy alters the data.',
  ],
  [/ NOT_READING$/, 'server', 'The server is too far behind. Lower --message-rate or --payload.'],
  [
    / SERVER_DIED$/,
    'server',
    'See its log, which is in logs/ if signalbench started it, and whether it ran out of memory.',
  ],
  [/ NO_PROGRESS$/, 'server', 'The other errors of this trial say why.'],
  [
    / SERVER_START$/,
    'setup',
    'The server must stay in the foreground and listen on $PORT, and its tweaks must load. Its output is in logs/.',
  ],
  [/ PORT_TAKEN$/, 'setup', 'Stop what is listening there, or choose another port in --url.'],
  [
    / NO_METRICS$/,
    'setup',
    'Check --metrics-url and --metrics-token. The server needs the default metrics of prom-client, or "signalbench monitor" beside it.',
  ],
  [
    / NO_ECHO_LISTENER$/,
    'setup',
    'Start "signalbench serve --channel=..." there, with the channels to test.',
  ],
  [/ MISSING_PACKAGE$/, 'tester', 'Install the optional package with npm, or choose another --channel.'],
  [/ EXCEPTION$/, 'tester', 'Mend the scenario at that line.'],
  [
    / TOO_FEW_WORKERS$/,
    'tester',
    'Start more with "signalbench worker --redis=URL", wait until they are free, or lower --workers.',
  ],
  [
    / WORKER_MISMATCH$/,
    'tester',
    'Give every worker the same signalbench version, and your own scenario with --offer-scenario.',
  ],
  [/ REDIS_LOST$/, 'tester', 'Check that Redis is up, and the address, password and --ca for --redis.'],
];

export const TESTER_BEHIND = {
  side: 'tester',
  hint: 'The generator could not keep up. Add --workers, or lower the load.',
};

/**
 * @param {{ stage: string, code: string }} failure
 * @returns {{ side: Side, hint: string }}
 */
export function explain({ stage, code }) {
  const [, side = 'server', hint = "See the server's log for the cause."] =
    HINTS.find(([pattern]) => pattern.test(`${stage} ${code}`)) ?? [];
  return { side, hint };
}
