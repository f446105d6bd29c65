/** What each of two browsers did: the one socket that carries the app, its messages, and the requests around it. */
import { UsageError } from '../base/errors.js';
import { tagMessages } from './kinds.js';
import { MAX_DEPTH, Nested, leavesOf, parseJson, unfold } from './leaves.js';
import { isEngineIo, readSessions } from './socket-io.js';

/** @typedef {import('./har.js').Request} Request */
/** @typedef {import('./leaves.js').Leaf} Leaf */
/** @typedef {{ isSent: boolean, at: number, bytes: number, event: string, args: any[], answer?: Said }} Said */
/**
 * @typedef {object} Connection
 * @property {Request} opening
 * @property {[string, string][]} query
 * @property {Said[]} messages
 * @property {{ id: string, auth: any, flags: Record<string, string | undefined> }} [socketIo]
 */
/**
 * @typedef {object} Message a socket's message or an ack. A request, its answer and the handshake take this form too
 * @property {boolean} isSent
 * @property {number} at
 * @property {number} bytes
 * @property {string} event
 * @property {any[]} args
 * @property {Leaf[]} leaves
 * @property {string} kind the same for all that mean the same
 * @property {import('./kinds.js').Tag[]} tags what shows its kind, beside the event
 * @property {Message} [answer]
 * @property {Message} [question] what it answers
 * @property {Request} [request]
 */
/** @typedef {ReturnType<typeof toVisit>} Visit */

export const MOST_MESSAGES = 20_000;
const DEVELOPMENT = /vite-(hmr|ping)|webpack-hmr|_next\/|sockjs-node|livereload|browser-sync/;
const BROWSERS_OWN =
  /^(:|sec-|accept|if-|proxy-|content-|upgrade|cache-|(host|connection|origin|referer|user-agent|cookie|pragma|priority|dnt|te|range|traceparent|baggage|sentry-trace)$)/;
const ASSET = /image|font|css|script|audio|video|wasm/;
const LONGEST_ANSWER = 2e6;
const COMMAND = /^(?:[A-Z_]{2,20}|\/[a-z]+)([ |:,])|^\w{1,20}(\|)/;

/**
 * @param {{ name: string, requests: Request[] }[]} pair
 * @returns {Visit[]} the one that came first, and then the other
 */
export function readVisits(pair) {
  const visits = pair.map(({ name, requests }) => {
    try {
      return toVisit(name, requests);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw new UsageError(
        `${name} has a message nested deeper than the limit of ${MAX_DEPTH}; record the app without it`,
      );
    }
  });
  const [first, second] = visits.sort((a, b) => a.handshake.at - b.handshake.at);
  const names = `${first.name} and ${second.name}`;
  if (first.handshake.at === second.handshake.at && first.messages[0].at === second.messages[0].at)
    throw new UsageError(`${names} are from one browser; record two that are in one room at the same time`);
  if (first.origin !== second.origin)
    throw new UsageError(`${names} talk to different servers; record two browsers that are in one room`);
  if (first.endedAt < second.handshake.at)
    throw new UsageError(
      `${names} show one browser at a time: the first was done before the second came. Record two that are in one room at the same time`,
    );
  tagMessages(visits);
  return visits;
}

/**
 * @param {string} name
 * @param {Request[]} requests
 */
function toVisit(name, requests) {
  const connection = chooseConnection(name, requests);
  const { opening, query, socketIo } = connection;
  refuseStateful(name, connection.messages);
  const { origin } = opening.url;
  const said = connection.messages.slice(0, MOST_MESSAGES).map(toMessage);
  const answers = said.flatMap(({ answer }) => (answer && !answer.isSent ? answer : []));
  const messages = [...said, ...answers].sort((a, b) => a.at - b.at);
  const address = {
    path: socketIo ? [] : segmentsOf(opening.url),
    query: Object.fromEntries(query),
    auth: socketIo?.auth ?? {},
    headers: ownHeaders(opening),
    subprotocols: opening.headers['sec-websocket-protocol']?.split(/\s*,\s*/) ?? [],
  };
  const handshake = {
    ...toMessage({ isSent: true, at: opening.at, args: [address] }),
    kind: 'handshake',
    request: opening,
  };
  const plain = requests.filter((each) => !each.isSocket && !isEngineIo(each));
  const page = plain.findLast(
    ({ type, at, status }) => /html/.test(type) && at <= opening.at && status < 300,
  );
  return {
    name,
    origin,
    socketIo,
    page: page?.url,
    handshake,
    messages,
    sent: messages.filter(({ isSent }) => isSent),
    received: messages.filter(({ isSent }) => !isSent),
    isCut: connection.messages.length > MOST_MESSAGES,
    endedAt: Math.max(Number(messages.at(-1)?.at), opening.doneAt),
    /** Those that could be repeated, and those that went to other hosts. */
    exchanges: plain.filter((each) => !ASSET.test(each.type) && each.method !== 'OPTIONS').map(toExchange),
  };
}

/**
 * @param {string} name
 * @param {Request[]} requests
 * @returns {Connection} the one on which the browser said most
 */
function chooseConnection(name, requests) {
  const sockets = requests
    .filter((each) => each.isSocket && !isEngineIo(each))
    .filter(({ url, headers }) => !DEVELOPMENT.test(`${url.pathname} ${headers['sec-websocket-protocol']}`))
    .map((opening) => ({
      opening,
      query: [...opening.url.searchParams],
      messages: opening.frames.map(({ isSent, at, data }) => ({
        isSent,
        at,
        bytes: Buffer.byteLength(data),
        event: '',
        args: [typeof data === 'string' ? (parseJson(data) ?? data) : data],
      })),
    }));
  const weigh = (/** @type {Connection} */ { messages }) =>
    messages.reduce((sum, { isSent }) => sum + (isSent ? 10 : 1), 0);
  const [busiest] = [...readSessions(requests), ...sockets].sort((a, b) => weigh(b) - weigh(a));
  if (busiest?.messages.length > 0) return busiest;
  if (requests.some(({ frames }) => frames.length > 0))
    throw new UsageError(
      `${name} has a socket on which the app sent and received nothing. Record again, join the room in both browsers, and use the app there`,
    );
  throw new UsageError(
    `${name} has no WebSocket frames that can be read. Firefox and Safari save none, and Chrome only those of a socket that opened while its DevTools were open. Run "signalbench record URL", or open the Network panel before the page, and then use the app`,
  );
}

/**
 * @param {string} name
 * @param {Said[]} messages
 */
function refuseStateful(name, messages) {
  /** @param {Said} message Yjs opens with a state vector, after the document's name in Hocuspocus */
  const isYjs = ({ event, args: [first] }) =>
    event === 'sync-step-1' ||
    (event === '' &&
      Buffer.isBuffer(first) &&
      [0, first[0] + 1].some(
        (at) => first[at] === 0 && first[at + 1] === 0 && first[at + 2] === first.length - at - 3,
      ));
  const isShareDb = (/** @type {Said} */ { args: [first] }) =>
    first?.a === 'hs' || (first?.a === 'op' && 'v' in first);
  const sent = messages.filter(({ isSent }) => isSent);
  const library = sent.slice(0, 3).some(isYjs) ? 'Yjs' : sent.some(isShareDb) && 'ShareDB';
  if (library)
    throw new UsageError(
      `${name} speaks ${library}, whose updates depend on the state of the document, so a replay would give the server no real work. Write a protocol module that makes its updates with ${library} itself, as docs/protocols.md shows`,
    );
}

/** @type {(said: Partial<Said> & Pick<Said, 'isSent' | 'at' | 'args'>) => Message} */
function toMessage({ isSent, at, bytes = 0, event = '', args: given, answer }) {
  const args = unfold(given);
  const [, separator, bar] = (event === '' && typeof args[0] === 'string' && COMMAND.exec(args[0])) || [];
  if (separator ?? bar)
    args[0] = new Nested({ value: args[0].split(separator ?? bar), separator: separator ?? bar });
  /** @type {Leaf[] | undefined} */
  let leaves;
  /** @type {Message} */
  const message = {
    isSent,
    at,
    bytes,
    event,
    args,
    kind: '',
    tags: [],
    get leaves() {
      return (leaves ??= leavesOf(args));
    },
  };
  if (answer) message.answer = Object.assign(toMessage(answer), { question: message });
  return message;
}

/** @param {Request} request */
function toExchange(request) {
  const { at, doneAt, url, method, body, bodyType, location } = request;
  const json = parseJson(body);
  const fields = [...body.matchAll(/; name="([^"]*)"\r\n\r\n([^]*?)\r\n--/g)].map(([, ...pair]) => pair);
  const content = /multipart/.test(bodyType)
    ? { multipart: Object.fromEntries(fields) }
    : json === undefined
      ? body && { form: Object.fromEntries(new URLSearchParams(body)) }
      : { json };
  const asked = {
    path: segmentsOf(url),
    query: Object.fromEntries(url.searchParams),
    headers: ownHeaders(request),
    ...content,
  };
  const text = request.content().toString('utf8', 0, LONGEST_ANSWER);
  const cookies = request.setCookies.map((pair) => `${pair.join('=')};`).join(' ');
  const answered = { location, json: parseJson(text), text, cookies };
  const exchange = toMessage({
    isSent: true,
    at,
    args: [asked],
    answer: { isSent: false, at: doneAt, bytes: 0, event: '', args: [answered] },
  });
  const kind = `${method} ${url.pathname.replace(/[^/]*\d[^/]*/g, '*')}`;
  Object.assign(/** @type {Message} */ (exchange.answer), { request, kind: `answer to ${kind}` });
  return /** @type {Required<Message>} */ (Object.assign(exchange, { request, kind }));
}

/** @param {URL} url */
export const segmentsOf = (url) =>
  url.pathname
    .split('/')
    .slice(1)
    .map(
      (segment) => new URLSearchParams(`_=${segment.replace(/[+&]/g, encodeURIComponent)}`).get('_') ?? '',
    );

/** @param {Request} request those that the page set, and not the browser */
const ownHeaders = ({ headers }) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !BROWSERS_OWN.test(name)));
