/** What an error's code says by itself: whose side it is on, and which classes it belongs to. */

/** @typedef {'server' | 'tester' | 'network' | 'setup'} Side */
/**
 * @typedef {'hungUp' | 'late' | 'denied' | 'turnedAway' | 'exhausted' | 'mismatch'} ErrorClass
 * `hungUp`: the connection was closed. `late`: the server did not keep up. `denied`: it refused who the client is.
 * `turnedAway`: a full server or proxy could have done this. `exhausted`: the tester ran out of something.
 * `mismatch`: the two ends speak differently.
 */

/** Each row is a name, a pattern for `stage code`, a side and classes. The first that matches counts. */
// prettier-ignore
const ROWS = /** @type {const} */ ([
  ['openFiles', / E[MN]FILE$/, 'tester', 'exhausted'],
  ['localPorts', / EADDR(NOTAVAIL|INUSE)$/, 'tester', 'exhausted'],
  ['notListening', / ECONNREFUSED$/, 'server'],
  ['unknownHost', / (ENOTFOUND|EAI_AGAIN)$/, 'setup'],
  ['noRoute', / (EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)$/, 'network'],
  ['certificateNeeded', / CLIENT_CERT_NEEDED$/, 'setup'],
  ['certificateRefused', / CLIENT_CERT_REFUSED$/, 'setup'],
  ['proxyLogin', / PROXY_AUTH$/, 'setup'],
  ['proxyRefused', / PROXY_REFUSED$/, 'setup'],
  ['proxyDown', / PROXY_DOWN$/, 'network'],
  ['noTunnel', / PROXY_(NO_SERVER|SILENT)$/, 'network'],
  ['parser', / PARSER_MISMATCH$/, 'setup', 'mismatch'],
  ['loginRefused', /^beforeConnect HTTP_4(0[0-5]|19|22)$/, 'setup'],
  ['loginLate', /^beforeConnect TIMEOUT$/, 'server', 'late'],
  ['untrusted', / (\w*CERT\w*|UNABLE_TO_VERIFY\w*)$/, 'setup'],
  ['tls', / (EPROTO|ERR_SSL\w*)$/, 'setup'],
  ['redirect', / HTTP_3\d\d$/, 'setup'],
  ['forbidden', / HTTP_40[137]$/, 'setup', 'denied'],
  ['notFound', / (HTTP_404|NOT_SOCKET_IO)$/, 'setup'],
  ['badRequest', / HTTP_400$/, 'server'],
  ['tooLarge', / (HTTP_413|PAYLOAD_TOO_LARGE)$/, 'setup'],
  ['tooManyRequests', / HTTP_429$/, 'server'],
  ['http', / HTTP_50[0124]$/, 'server', 'turnedAway'],
  ['http', / HTTP_\d+$/, 'server'],
  ['transport', / TRANSPORT_REFUSED$/, 'setup', 'mismatch'],
  ['version', / VERSION_MISMATCH$/, 'setup', 'mismatch'],
  ['protocol', / WRONG_PROTOCOL$/, 'setup', 'mismatch'],
  ['rehearsal', / NOT_AS_EXPECTED$/, 'setup', 'mismatch'],
  ['namespace', / BAD_NAMESPACE$/, 'setup'],
  ['middleware', / (HANDSHAKE_REFUSED|LOGIN_BAD_AUTH|INVALID_KEY)$/, 'setup', 'denied'],
  ['scenarioLate', /^scenario TIMEOUT$/, 'tester'],
  ['generatorLost', /^generator TIMEOUT$| (WORKER_LOST|CRASH)$/, 'tester'],
  ['connectLate', /^connect TIMEOUT$/, 'server', 'late', 'turnedAway'],
  ['replyLate', /^(?!setup).* TIMEOUT$/, 'server', 'late'],
  ['heartbeat', / PING_TIMEOUT$/, 'server', 'late'],
  ['disconnected', / SERVER_DISCONNECT$/, 'server'],
  ['closed', / (CLOSED|ECONNRESET|EPIPE)$/, 'server', 'hungUp', 'turnedAway'],
  ['malformed', / (MALFORMED|OVERSIZED|HPE_\w+|CORRUPT_ECHO)$/, 'server'],
  ['notReading', / NOT_READING$/, 'server', 'late'],
  ['frozen', / SERVER_FROZEN$/, 'server', 'late'],
  ['died', / SERVER_DIED$/, 'server'],
  ['noProgress', / NO_PROGRESS$/, 'server'],
  ['start', / SERVER_START$/, 'setup'],
  ['noAgent', / NO_AGENT$/, 'setup'],
  ['noEasyrtc', / NO_EASYRTC$/, 'setup'],
  ['tweak', / TWEAK_FAILED$/, 'setup'],
  ['portTaken', / PORT_TAKEN$/, 'setup'],
  ['noMetrics', / NO_METRICS$/, 'setup'],
  ['noEcho', / NO_ECHO_LISTENER$/, 'setup'],
  ['missingPackage', / MISSING_PACKAGE$/, 'tester'],
  ['exception', / EXCEPTION$/, 'tester'],
  ['tooFewWorkers', / TOO_FEW_WORKERS$/, 'tester'],
  ['workerMismatch', / WORKER_MISMATCH$/, 'tester'],
  ['redis', / REDIS_LOST$/, 'tester'],
  ['other', /(?:)/, 'server'],
]);

/** @typedef {(typeof ROWS)[number][0]} ErrorName */

/**
 * @param {{ stage?: string, code: string }} error
 * @returns {{ name: ErrorName, side: Side, classes: ErrorClass[] }}
 */
export function classify({ stage = '', code }) {
  const [name, , side, ...classes] = ROWS.find(([, pattern]) => pattern.test(`${stage} ${code}`)) ?? ROWS[0];
  return { name, side, classes };
}

/** @type {(error: { stage?: string, code: string } | null | undefined, wanted: ErrorClass) => boolean} */
export const isOfClass = (error, wanted) => Boolean(error && classify(error).classes.includes(wanted));
