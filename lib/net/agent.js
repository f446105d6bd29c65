/** Makes Node's own HTTP client, on which the stock transports run, do on a wire what a browser's would. */
import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { ACCEPT_ENCODING, decodeBody } from './content-encoding.js';
import { REFUSAL_BODY_MS } from './excerpt.js';
import { MAX_MESSAGE_BYTES, oversized } from './frames.js';
import { SUBPROTOCOL_HEADER, refuseSubprotocol } from './subprotocols.js';

/** @typedef {import('./wire.js').Wire} Wire */

const IDLE_CONNECTION_MS = 60_000;

/**
 * @param {Wire} wire
 * @returns {http.Agent}
 */
export function createAgent(wire) {
  const library = wire.route.secureContext ? https : http;
  // With a timeout set, Node heeds the server's Keep-Alive hint and does not reuse a connection about to close.
  const agent = /** @type {any} */ (new library.Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS }));
  const addRequest = agent.addRequest.bind(agent);
  agent.createConnection = () => wire.dial();
  agent.addRequest = (/** @type {http.ClientRequest} */ request, /** @type {unknown} */ options) => {
    const cookie = wire.cookieHeader(request.getHeader('cookie'), request.path);
    if (cookie) request.setHeader('cookie', cookie);
    if (!request.hasHeader('accept-encoding')) request.setHeader('accept-encoding', ACCEPT_ENCODING);
    const { method, path } = request;
    follow(wire, request, () =>
      library.request(wire.route.url, { agent, method, path, headers: request.getHeaders() }),
    );
    addRequest(request, options);
  };
  return agent;
}

/**
 * Sees a request's events before its listeners do. A server may close a kept connection just as a request is put on
 * it, and then the request is made again, with the listeners none the wiser.
 * @param {Wire} wire
 * @param {any} request
 * @param {() => http.ClientRequest} repeat
 */
function follow(wire, request, repeat) {
  const emit = request.emit.bind(request);
  /** @type {(string | Buffer)[]} */
  const body = [];
  for (const name of ['write', 'end']) {
    const send = request[name].bind(request);
    request[name] = (/** @type {any[]} */ ...args) => {
      if (args[0]?.length > 0) body.push(args[0]);
      return send(...args);
    };
  }
  request.emit = (/** @type {string} */ event, /** @type {any[]} */ ...args) => {
    const [subject] = args;
    if (event === 'error' && isStale(request, subject) && wire.isUsing(request.agent)) {
      wire.forgiveReset();
      const again = repeat();
      for (const name of ['response', 'upgrade', 'error'])
        if (request.listenerCount(name) > 0) again.on(name, (...parts) => emit(name, ...parts));
      again.end(Buffer.concat(body.map((part) => Buffer.from(part))));
      return true;
    }
    if (event === 'error') wire.note(subject);
    if (event === 'response' || event === 'upgrade') wire.takeAnswer(subject, request.path);
    if (event === 'upgrade') takeSubprotocol(wire, request, subject);
    if (event !== 'response') return emit(event, ...args);
    const decoded = new Promise((resolve) => decodeWhole(wire, subject, resolve));
    if (!request.hasHeader('upgrade')) return emit(event, ...args);
    // `ws` hangs up as soon as it hears of a refusal, before the body is read.
    Promise.race([decoded, sleep(REFUSAL_BODY_MS)]).then(() => emit(event, ...args));
    return true;
  };
}

/**
 * `ws` knows nothing of an offer that was made in a header, and refuses any choice that it gets to see.
 * @param {Wire} wire
 * @param {http.ClientRequest} request
 * @param {http.IncomingMessage} answer
 */
function takeSubprotocol(wire, request, { headers }) {
  wire.subprotocol = headers[SUBPROTOCOL_HEADER] ?? '';
  const refusal = refuseSubprotocol(request.getHeader(SUBPROTOCOL_HEADER), wire.subprotocol);
  if (refusal) wire.note(refusal);
  else delete headers[SUBPROTOCOL_HEADER];
}

/**
 * @param {any} request
 * @param {any} error
 */
const isStale = (request, error) =>
  request.reusedSocket && !request.res && !request.aborted && ['ECONNRESET', 'EPIPE'].includes(error.code);

/**
 * The stock transports decode nothing, so the body is held back from them until it is whole and decoded.
 * @param {Wire} wire
 * @param {http.IncomingMessage} response
 * @param {(body: Buffer) => void} onWhole
 */
function decodeWhole(wire, response, onWhole) {
  const push = response.push.bind(response);
  /** @type {Buffer[]} */
  const chunks = [];
  let bytes = 0;
  response.push = (/** @type {Buffer | null} */ chunk) => {
    try {
      if (chunk && (bytes += chunk.length) > MAX_MESSAGE_BYTES) throw oversized();
      if (chunk) return chunks.push(chunk) > 0;
      const body = decodeBody(Buffer.concat(chunks), response.headers['content-encoding']);
      wire.quoteRefusal(Number(response.statusCode), body);
      onWhole(body);
      push(body);
      return push(null);
    } catch (/** @type {any} */ failure) {
      wire.note(failure);
      response.destroy(failure);
      return false;
    }
  };
}
