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
  [/ CLIENT_CERT_NEEDED$/, 'setup', 'Give a client certificate with --cert, and its key with --key.'],
  [
    / CLIENT_CERT_REFUSED$/,
    'setup',
    'Check that the certificate in --cert has not expired, that the server trusts its authority, and that the file has any intermediate certificates too.',
  ],
  [
    / PROXY_AUTH$/,
    'setup',
    "Give the proxy's login as --proxy=http://name:password@host:port, percent-encoded.",
  ],
  [
    / PROXY_REFUSED$/,
    'setup',
    "The proxy does not allow this tunnel. It must allow CONNECT to the server's host and port; many allow only port 443.",
  ],
  [
    / PROXY_DOWN$/,
    'network',
    'This is the proxy, not the server. Check that it is running, its limit on connections, and the address in --proxy.',
  ],
  [
    / PROXY_(NO_SERVER|SILENT)$/,
    'network',
    "The proxy opened no tunnel, so either it or the server behind it is down or full. Check --url, and see the proxy's log.",
  ],
  [
    / PARSER_MISMATCH$/,
    'setup',
    'The clients and the server must use the same Socket.IO parser, which --parser sets.',
  ],
  [
    /^beforeConnect HTTP_4(0[0-5]|19|22)$/,
    'setup',
    "The server refused a request of the scenario's beforeConnect. Check its path, and the name and password that it sends.",
  ],
  [
    /^beforeConnect TIMEOUT$/,
    'server',
    "The scenario's beforeConnect did not end within --timeout. Either the login service is slow, or the function waits for something that never comes.",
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
  [
    / HTTP_3\d\d$/,
    'setup',
    "The server redirects. Put the address that it names in --url. If that is a login page, log in with a scenario's beforeConnect.",
  ],
  [
    / HTTP_40[137]$/,
    'setup',
    "The server or its proxy refuses these clients. Give what it expects with --header (Authorization, Cookie or Origin), --query, --users or --cert, or log in with a scenario's beforeConnect.",
  ],
  [
    / (HTTP_404|NOT_SOCKET_IO)$/,
    'setup',
    'There is no Socket.IO at that path. Check the port, or set --path.',
  ],
  [
    / HTTP_400$/,
    'server',
    'The server does not know this session or transport. With polling, a load balancer probably lacks sticky sessions. With WebSocket, a proxy probably drops the Upgrade header.',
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
  [/ WRONG_PROTOCOL$/, 'setup', 'If you meant another server, check the port and path in --url.'],
  [/ BAD_NAMESPACE$/, 'setup', 'Check --namespace.'],
  [
    / HANDSHAKE_REFUSED$/,
    'setup',
    "A Socket.IO middleware refused the connection. Give what it expects with --auth, --query, --header or --users, or log in with a scenario's beforeConnect.",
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
    'The server did not accept the connection in time. If no client got in, check the address and any firewall. Otherwise measure its CPU with --pid or --metrics-url, which tells overload from a limit.',
  ],
  [
    / TIMEOUT$/,
    'server',
    'The server did not answer in time. Measure its CPU with --pid or --metrics-url, which tells overload from a listener that never calls back.',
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
    'The server or a proxy closed the connection, and its log should say why. If no client got in, it may expect https://, or another --parser.',
  ],
  [
    / (MALFORMED|OVERSIZED|HPE_\w+|CORRUPT_ECHO)$/,
    'server',
    'What came back is not valid. Check that --url leads to Socket.IO, that --parser names its parser, and that no proxy alters the data.',
  ],
  [
    / NOT_READING$/,
    'server',
    'The server sends, or was sent, more than it reads. If the load is meant to be this high, the server is too far behind; otherwise lower --message-rate or --payload.',
  ],
  [/ SERVER_FROZEN$/, 'server', 'Look for an endless loop, a blocking call or a stopped process.'],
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
  [
    / NO_AGENT$/,
    'setup',
    'Keep $NODE_OPTIONS in the command. For a server behind ssh or docker, start it there with "signalbench monitor -- COMMAND" and add --metrics-url.',
  ],
  [
    / NO_EASYRTC$/,
    'setup',
    'Tweaks need a server that loads easyrtc or open-easyrtc from its own files, not from a bundle.',
  ],
  [/ TWEAK_FAILED$/, 'setup', "Mend the tweak at that line. The server's output is in logs/."],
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
  [/ EXCEPTION$/, 'tester', 'Mend the module at that line.'],
  [
    / TOO_FEW_WORKERS$/,
    'tester',
    'Start more with "signalbench worker --redis=URL", wait until they are free, or lower --workers.',
  ],
  [
    / WORKER_MISMATCH$/,
    'tester',
    'Give every worker the same signalbench version, and your own modules with --offer-scenario, --offer-protocol and --offer-parser.',
  ],
  [/ REDIS_LOST$/, 'tester', 'Check that Redis is up, and the address, password and --ca for --redis.'],
];

/** @type {typeof HINTS} these come first on a plain WebSocket, where advice about Socket.IO would mislead */
const WEBSOCKET_HINTS = [
  [
    / HTTP_(200|400|404|426)$/,
    'setup',
    'No WebSocket opens at that path. Check the port and path in --url, and that any proxy passes the Upgrade header on.',
  ],
  [
    / (HTTP_413|PAYLOAD_TOO_LARGE)$/,
    'setup',
    "The message is larger than the server allows. Lower --payload, or raise the server's maxPayload.",
  ],
  [/ PING_TIMEOUT$/, 'server', 'A browser gives up after that long a silence. Lower the load.'],
  [
    / (MALFORMED|OVERSIZED|HPE_\w+)$/,
    'server',
    'What came back is not valid. Check that --url leads to a WebSocket server, and that no proxy alters the data.',
  ],
];

/**
 * What is known from the code alone. The evidence of a trial may name a more exact cause.
 * @param {{ stage: string, code: string }} failure
 * @param {import('../../record/schema.js').ProtocolTraits} protocol
 * @returns {{ side: Side, hint: string }}
 */
export function explain({ stage, code }, protocol) {
  const own = protocol.hints.find(({ codes }) => codes.includes(code));
  if (own) return { side: own.side, hint: own.hint };
  const [, side = 'server', hint = "See the server's log for the cause."] =
    [...(protocol.transport === 'websocket' ? WEBSOCKET_HINTS : []), ...HINTS].find(([pattern]) =>
      pattern.test(`${stage} ${code}`),
    ) ?? [];
  return { side, hint };
}
