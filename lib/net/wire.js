/** One client's own way to the server: its connections, cookies and TLS, shared with no other client. */
import http from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { hostOf, portOf } from '../base/addresses.js';
import { Failure, toFailure } from '../base/errors.js';
import { trustAlso } from '../base/trust.js';
import { createAgent } from './agent.js';
import { explainAlert } from './client-certificate.js';
import { Cookies } from './cookies.js';
import { quoteBody } from './excerpt.js';
import { Tunnel } from './tunnel.js';

/**
 * @typedef {object} Route
 * @property {URL} url the server's origin
 * @property {{ host: string, port: number }} [via] an impaired link that leads to the proxy, or else to the server
 * @property {URL} [proxy]
 * @property {tls.SecureContext} [secureContext] for a server with TLS
 * @property {(isServer: boolean) => tls.SecureContext} contextFor only a server is shown the client certificate
 * @property {boolean} [hasCertificate]
 * @property {boolean} insecure
 * @property {Cookies} [cookies] for all the wires of a probe; a client has its own
 * @property {(secrets: string[], isUrgent?: boolean) => void} [hide] keeps what turns up during a run out of every output
 */

/** Each read is handled to its end before the next, so all sockets can share this. */
export const READ_BUFFER = Buffer.allocUnsafe(256 * 1024);
/** A shorter value is a setting or a server's number, and would blank ordinary words. */
const SHORTEST_SECRET_COOKIE = 8;
const RESET = ['ECONNRESET', 'EPIPE'];
const MAX_UNSENT_BYTES = 64 * 2 ** 20;
/** Roughly what Node keeps for each write that waits, beyond its bytes. */
const WRITE_OVERHEAD_BYTES = 512;

/** What a server, or a proxy before it, may answer while it starts. */
export const STILL_STARTING = /^(HTTP_50[234]|ECONNRESET|ECONNREFUSED|EPIPE|CLOSED|PROXY_NO_SERVER)$/;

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
export function createRoute({ origin, ca, insecure, cert, key, proxy }) {
  const url = new URL(String(origin));
  /** @type {tls.SecureContext[]} */
  const contexts = [];
  const contextFor = (/** @type {boolean} */ isServer) =>
    (contexts[Number(isServer)] ??= tls.createSecureContext({
      ...trustAlso(ca),
      ...(isServer && cert && key && { cert, key }),
    }));
  return {
    url,
    insecure,
    proxy: proxy ? new URL(proxy) : undefined,
    hasCertificate: Boolean(cert),
    contextFor,
    secureContext: url.protocol === 'https:' ? contextFor(true) : undefined,
  };
}

/**
 * Where a route's connections go first.
 * @param {Route} route
 */
export function firstHop({ proxy, url }) {
  return { host: hostOf(proxy ?? url), port: portOf(proxy ?? url) };
}

/**
 * @param {number} status
 * @param {string} [detail] a location or a path
 * @param {Buffer | string} [body]
 */
export function httpFailure(status, detail = '', body = '') {
  const name = http.STATUS_CODES[status] ?? '';
  const text = `${status} ${name}`.trim();
  // A redirect's body repeats its location, with the query.
  const quote = status < 400 ? '' : quoteBody(body);
  const saying = ['', name, text].includes(quote) ? '' : `, saying "${quote}"`;
  return new Failure(
    'connect',
    `HTTP_${status}`,
    `the server answered ${text}${detail && `: ${detail.split('?')[0]}`}${saying}`,
  );
}

export class Wire {
  /** @type {Failure | null} The first real cause seen. Socket.IO's own errors say only that a transport failed. */
  problem = null;
  /** When the server last sent anything. */
  heardAt = 0;
  /** @type {string | null | undefined} the extensions that its WebSocket has agreed on, once one has opened */
  compression;
  /** The one that the server chose for its WebSocket, if any. */
  subprotocol = '';
  /** Nothing more leaves it. */
  isCut = false;
  /** @type {Cookies | null} */
  cookies;
  /** @type {import('../generator/batches.js').BatchReader | null} set where the clients read in batches */
  batch = null;
  /** @type {(net.Socket | Tunnel)[]} */
  #sockets = [];
  /** @type {http.Agent | null} */
  #agent = null;

  /**
   * @param {Route} route
   * @param {string} [localAddress]
   */
  constructor(route, localAddress) {
    this.route = route;
    this.localAddress = localAddress;
    this.cookies = route.cookies ?? null;
  }

  /**
   * @param {net.OnReadOpts} [onread]
   * @returns {net.Socket} or, through a proxy, a stream that does the same
   */
  dial(onread) {
    if (this.isCut) return new net.Socket().on('error', () => {}).destroy(new Error('the wire is cut'));
    const { url, via, proxy, secureContext } = this.route;
    const first = via ?? { ...firstHop(this.route), localAddress: this.localAddress };
    /** @type {any} */
    let socket;
    if (proxy) {
      const toProxy =
        proxy.protocol === 'https:'
          ? this.#secure(proxy, this.route.contextFor(false), first)
          : net.connect(first);
      /** @type {(inner: net.Socket) => net.Socket} */
      const secure = (inner) => (secureContext ? this.#secure(url, secureContext, { socket: inner }) : inner);
      socket = new Tunnel(toProxy.setNoDelay(), { proxy, url }, secure, onread);
    } else {
      const options = { ...first, onread };
      socket = secureContext ? this.#secure(url, secureContext, options) : net.connect(options);
    }
    Object.assign(socket, { write: writeWithinBounds, unsentWrites: 0 });
    this.#sockets = this.#sockets.filter((each) => !each.destroyed).concat([socket]);
    return socket.setNoDelay().on('error', (/** @type {unknown} */ error) => this.note(error));
  }

  /**
   * @param {URL} url
   * @param {tls.SecureContext} secureContext
   * @param {tls.ConnectionOptions} options
   */
  #secure(url, secureContext, options) {
    const host = hostOf(url);
    const socket = tls.connect({
      ...options,
      secureContext,
      rejectUnauthorized: !this.route.insecure,
      servername: net.isIP(host) ? undefined : host,
      checkServerIdentity: (_, certificate) => tls.checkServerIdentity(host, certificate),
    });
    if (url !== this.route.url) return socket;
    let hadKeys = false;
    return socket
      .once('keylog', () => (hadKeys = true))
      .on('error', (error) => (this.problem ??= explainAlert(this.route, error, hadKeys)));
  }

  /**
   * A wire to another origin, such as a login service, with the same cookies, certificate and proxy.
   * @param {URL} url
   */
  branch(url) {
    const { via, proxy, contextFor } = this.route;
    const secureContext = url.protocol === 'https:' ? contextFor(true) : undefined;
    const cookies = (this.cookies ??= new Cookies());
    return new Wire({ ...this.route, url, via: proxy && via, secureContext, cookies }, this.localAddress);
  }

  /**
   * A timeout is not the server's while the proxy has yet to open a tunnel to it.
   * @param {Failure} failure
   */
  explain(failure) {
    const isHeld = this.#sockets.some((each) => each instanceof Tunnel && each.isWaiting && !each.destroyed);
    if (failure.code !== 'TIMEOUT' || !isHeld) return failure;
    const message = `the proxy at ${this.route.proxy?.host} gave ${failure.message}`;
    return new Failure(failure.stage, 'PROXY_SILENT', message);
  }

  /** @param {unknown} error */
  note(error) {
    this.problem ??= toFailure('connect', error);
  }

  /**
   * A refusal is noted at its head, since its body may never come.
   * @param {number} status
   * @param {Buffer} body
   */
  quoteRefusal(status, body) {
    if (status >= 400 && this.problem?.code === `HTTP_${status}`)
      this.problem = httpFailure(status, '', body);
  }

  /**
   * For a library that passes on only that a WebSocket has closed.
   * @param {number | null} code
   * @param {string} reason
   */
  noteClose(code, reason) {
    if (reason)
      this.note(
        new Failure('stay', 'CLOSED', `the server closed the WebSocket with code ${code} (${reason})`),
      );
  }

  /** The end of a kept connection is no cause of anything, if its request is made again. */
  forgiveReset() {
    if (RESET.includes(String(this.problem?.code))) this.problem = null;
  }

  /**
   * @param {unknown} given a Cookie header from the user
   * @param {string} [target] the path that is asked for, with any query
   * @returns {string} that, with the cookies that this client has been set
   */
  cookieHeader(given, target = '/') {
    const kept = this.cookies?.headerFor(this.#addressOf(target));
    if (!given || !kept) return String(given || kept || '');
    // As in a browser, a cookie that the server sets again replaces the old one.
    const isOld = (/** @type {string} */ pair) => `; ${kept}`.includes(`; ${pair.split('=')[0]}=`);
    return [
      ...String(given)
        .split(/; */)
        .filter((pair) => !isOld(pair)),
      kept,
    ].join('; ');
  }

  /** @param {string} target */
  #addressOf(target) {
    return this.route.url.origin + target.split('?', 1)[0];
  }

  /** For the stock transports, which both generations of the client let us reach only through an agent. */
  get agent() {
    return (this.#agent ??= createAgent(this));
  }

  /** @param {http.Agent} agent once it has been put away, its connections end by our own doing */
  isUsing(agent) {
    return agent === this.#agent && !this.isCut;
  }

  /**
   * @param {http.IncomingMessage} answer one that came through the agent
   * @param {string} target the path that was asked for, with any query
   */
  takeAnswer({ statusCode = 0, headers }, target) {
    this.keepCookies(headers['set-cookie'] ?? [], target);
    if (statusCode === 101) this.compression = headers['sec-websocket-extensions'] || null;
    if (statusCode >= 300) this.note(httpFailure(statusCode, headers.location));
  }

  /**
   * @param {string[]} lines the Set-Cookie headers of a response
   * @param {string} [target] the path that was asked for, with any query
   */
  keepCookies(lines, target = '/') {
    for (const line of lines) {
      if (!(this.cookies ??= new Cookies()).keep(line, this.#addressOf(target))) continue;
      const value = line
        .split(';', 1)[0]
        .replace(/^[^=]*=/, '')
        .replaceAll('"', '')
        .trim();
      if (value.length >= SHORTEST_SECRET_COOKIE) this.route.hide?.([value]);
    }
  }

  /** Closes the connections that the agent has kept, so that an idle one takes no place at the server. */
  rest() {
    this.#agent?.destroy();
    this.#agent = null;
  }

  /** Ends every connection with no goodbye, as a fault in the network does. */
  cut() {
    this.isCut = true;
    for (const socket of this.#sockets.splice(0)) socket.destroy();
  }

  close() {
    // Polling says goodbye with one more request.
    if (this.#agent) setTimeout(() => this.rest(), 1000).unref();
  }
}
