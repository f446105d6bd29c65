/** One client's own way to the server: its connections, cookies and TLS, shared with no other client. */
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import tls from 'node:tls';
import { hostOf, portOf } from '../base/addresses.js';
import { Failure, toFailure } from '../base/errors.js';
import { trustAlso } from '../base/trust.js';
import { MAX_MESSAGE_BYTES, oversized } from './frames.js';

/**
 * @typedef {object} Route
 * @property {URL} url the server's origin
 * @property {{ host: string, port: number }} [via] an impaired link that leads there
 * @property {tls.SecureContext} [secureContext]
 * @property {boolean} insecure
 */

/** Each read is handled to its end before the next, so all sockets can share this. */
export const READ_BUFFER = Buffer.allocUnsafe(256 * 1024);
const IDLE_CONNECTION_MS = 60_000;
const MAX_COOKIES = 180;
const MAX_UNSENT_BYTES = 64 * 2 ** 20;
/** Roughly what Node keeps for each write that waits, beyond its bytes. */
const WRITE_OVERHEAD_BYTES = 512;

export const notReading = () =>
  new Failure('connect', 'NOT_READING', 'the server has stopped reading from this client');

/**
 * A socket's `write`, which gives up on a server that provokes replies and does not read them.
 * @this {net.Socket & { unsentWrites: number }}
 * @param {any[]} args
 */
function writeWithinBounds(...args) {
  this.unsentWrites = this.writableLength > 0 ? this.unsentWrites + 1 : 0;
  if (this.writableLength + this.unsentWrites * WRITE_OVERHEAD_BYTES > MAX_UNSENT_BYTES)
    this.destroy(notReading());
  return !this.destroyed && net.Socket.prototype.write.apply(this, /** @type {any} */ (args));
}

/**
 * @param {import('../plan/endpoint.js').Endpoint} endpoint
 * @returns {Route}
 */
export function createRoute({ origin, ca, insecure }) {
  const url = new URL(String(origin));
  return {
    url,
    insecure,
    secureContext: url.protocol === 'https:' ? tls.createSecureContext(trustAlso(ca)) : undefined,
  };
}

/**
 * @param {number} status
 * @param {string} [detail]
 */
export function httpFailure(status, detail = '') {
  const text = `${status} ${http.STATUS_CODES[status] ?? ''}`.trim();
  return new Failure(
    'connect',
    `HTTP_${status}`,
    `the server answered ${text}${detail && `: ${detail.split('?')[0]}`}`,
  );
}

export class Wire {
  /** @type {Failure | null} The first real cause seen. Socket.IO's own errors say only that a transport failed. */
  problem = null;
  /** When the server last sent anything. */
  heardAt = 0;
  /** @type {Map<string, string> | null} */
  #cookies = null;
  /** @type {http.Agent | null} */
  #agent = null;

  /**
   * @param {Route} route
   * @param {string} [localAddress]
   */
  constructor(route, localAddress) {
    this.route = route;
    this.localAddress = localAddress;
  }

  /** @param {net.OnReadOpts} [onread] */
  dial(onread) {
    const { url, via, secureContext, insecure } = this.route;
    const host = hostOf(url);
    const options = { ...(via ?? { host, port: portOf(url), localAddress: this.localAddress }), onread };
    const socket = secureContext
      ? tls.connect({
          ...options,
          secureContext,
          rejectUnauthorized: !insecure,
          servername: net.isIP(host) ? undefined : host,
          checkServerIdentity: (_, certificate) => tls.checkServerIdentity(host, certificate),
        })
      : net.connect(options);
    Object.assign(socket, { write: writeWithinBounds, unsentWrites: 0 });
    return socket.setNoDelay().on('error', (error) => this.note(error));
  }

  /** @param {unknown} error */
  note(error) {
    this.problem ??= toFailure('connect', error);
  }

  /**
   * @param {unknown} given a Cookie header from the user
   * @returns {string} that, with what a load balancer has set to keep this client on one server
   */
  cookieHeader(given) {
    return [given, ...(this.#cookies?.values() ?? [])].filter(Boolean).join('; ');
  }

  /** For the stock transports, which both generations of the client let us reach only through an agent. */
  get agent() {
    if (this.#agent) return this.#agent;
    const { Agent } = this.route.secureContext ? https : http;
    // With a timeout set, Node heeds the server's Keep-Alive hint and does not reuse a connection about to close.
    const agent = /** @type {any} */ (new Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS }));
    const addRequest = agent.addRequest.bind(agent);
    agent.createConnection = () => this.dial();
    agent.addRequest = (/** @type {http.ClientRequest} */ request, /** @type {unknown} */ options) => {
      if (this.#cookies) request.setHeader('cookie', this.cookieHeader(request.getHeader('cookie')));
      request.on('error', (error) => this.note(error)).on('response', (response) => this.#watch(response));
      addRequest(request, options);
    };
    this.#agent = agent;
    return /** @type {http.Agent} */ (agent);
  }

  /** @param {string[]} cookies the Set-Cookie headers of a response */
  keepCookies(cookies) {
    for (const cookie of cookies) {
      const [pair] = cookie.split(';');
      this.#cookies ??= new Map();
      if (this.#cookies.size < MAX_COOKIES) this.#cookies.set(pair.split('=')[0], pair);
    }
  }

  /** @param {http.IncomingMessage} response */
  #watch(response) {
    this.keepCookies(response.headers['set-cookie'] ?? []);
    const { statusCode = 0 } = response;
    if (statusCode >= 300) this.note(httpFailure(statusCode, response.headers.location));
    let bytes = 0;
    response.on('data', (chunk) => {
      bytes += chunk.length;
      if (bytes <= MAX_MESSAGE_BYTES) return;
      this.note(oversized());
      response.destroy(oversized());
    });
  }

  close() {
    const agent = this.#agent;
    // Polling says goodbye with one more request.
    if (agent) setTimeout(() => agent.destroy(), 1000).unref();
  }
}
