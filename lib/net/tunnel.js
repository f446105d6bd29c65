/** A connection through an HTTP proxy. It stands in for a socket at once, and holds what is written until it is open. */
import http from 'node:http';
import { unescape } from 'node:querystring';
import { Duplex } from 'node:stream';
import { portOf } from '../base/addresses.js';
import { Failure, messageOf } from '../base/errors.js';

/** @typedef {import('node:net').Socket} Socket */

/** These are the tester's own limits, whoever it was dialling. */
const OUR_OWN = /^(E[MN]FILE|EADDR(NOTAVAIL|INUSE))$/;

/**
 * @param {URL} proxy
 * @param {string} authority
 * @param {number} status
 */
function refusal(proxy, authority, status) {
  const answered = `the proxy at ${proxy.host} answered ${status} ${http.STATUS_CODES[status] ?? ''}`.trim();
  // tinyproxy answers 401 to a wrong password, and 500 when it cannot reach the server.
  if (status === 407 || status === 401) {
    const why = proxy.username
      ? 'it refuses the name and password in --proxy'
      : 'it wants a name and password';
    return new Failure('connect', 'PROXY_AUTH', `${answered}: ${why}`);
  }
  return [500, 502, 503, 504].includes(status)
    ? new Failure('connect', 'PROXY_NO_SERVER', `${answered}: it did not reach ${authority}`)
    : new Failure('connect', 'PROXY_REFUSED', `${answered} when asked for a tunnel to ${authority}`);
}

export class Tunnel extends Duplex {
  /** The proxy has yet to answer. */
  isWaiting = true;
  /** @type {Socket} to the proxy, and then what runs inside that to the server */
  #socket;
  /** @type {(() => void) | null} */
  #whenOpen = null;

  /**
   * @param {Socket} socket on its way to the proxy
   * @param {{ proxy: URL, url: URL }} route
   * @param {(socket: Socket) => Socket} secure starts TLS with the server, if it has any
   * @param {import('node:net').OnReadOpts} [onread]
   */
  constructor(socket, { proxy, url }, secure, onread) {
    super({ allowHalfOpen: false });
    this.#socket = socket;
    const authority = `${url.hostname}:${portOf(url)}`;
    const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
    const headers = {
      host: authority,
      connection: 'keep-alive',
      ...((proxy.username || proxy.password) && { 'proxy-authorization': `Basic ${login}` }),
    };
    http
      .request({ method: 'CONNECT', path: authority, headers, createConnection: () => socket })
      .on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
        const message = `the proxy at ${proxy.host} cannot be used: ${messageOf(error)}`;
        this.destroy(
          OUR_OWN.test(String(error.code)) ? error : new Failure('connect', 'PROXY_DOWN', message),
        );
      })
      .on('connect', ({ statusCode = 0 }, _socket, head) => {
        socket.on('error', (error) => this.destroy(error));
        if (statusCode < 200 || statusCode > 299) return this.destroy(refusal(proxy, authority, statusCode));
        if (head.length > 0) socket.unshift(head);
        if (!this.destroyed) this.#open(secure(socket), onread);
      })
      .end();
  }

  /**
   * @param {Socket} socket
   * @param {import('node:net').OnReadOpts} [onread]
   */
  #open(socket, onread) {
    this.#socket = socket;
    this.isWaiting = false;
    socket.on('error', (error) => this.destroy(error));
    socket.on('close', () => (onread || !socket.readableEnded ? this.destroy() : this.push(null)));
    socket.on('data', (chunk) => {
      if (!onread) return void (this.push(chunk) || socket.pause());
      const buffer = /** @type {Buffer} */ (onread.buffer);
      for (let at = 0; at < chunk.length && !this.destroyed; at += buffer.length)
        onread.callback(chunk.copy(buffer, 0, at), buffer);
    });
    this.#whenOpen?.();
  }

  _read() {
    if (!this.isWaiting) this.#socket.resume();
  }

  /** @type {NonNullable<Duplex['_writev']>} */
  _writev(chunks, done) {
    const write = () =>
      this.#socket.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), (error) => error || done());
    if (this.isWaiting) this.#whenOpen = write;
    else write();
  }

  /** @type {Duplex['_final']} */
  _final(done) {
    if (this.isWaiting) this.destroy();
    else this.#socket.end(done);
  }

  /** @type {Duplex['_destroy']} */
  _destroy(error, done) {
    this.#socket.destroy();
    done(error);
  }

  // What Node's HTTP agent, `ws` and our own transports call on a socket.

  destroySoon() {
    this.end(() => this.destroy());
  }

  /** @param {number} ms */
  setTimeout(ms) {
    this.timeout = ms;
    this.#socket.removeAllListeners('timeout').setTimeout(ms, () => this.emit('timeout'));
    return this;
  }

  setNoDelay() {
    return this;
  }

  setKeepAlive() {
    return this;
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }
}
