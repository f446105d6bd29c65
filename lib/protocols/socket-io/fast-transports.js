/**
 * Transports for socket.io-client that let a protocol take its pushes straight from the read buffer. Every other
 * packet goes up to socket.io-client as usual, and the server sees the same frames. They rest on private fields
 * of socket.io-client and engine.io-client, so package.json pins those versions.
 */
import { createRequire } from 'node:module';
import { NodeWebSocket, NodeXHR } from 'socket.io-client';
import { ACCEPT_ENCODING } from '../../net/content-encoding.js';
import { UNNAMED } from '../../net/event-counts.js';
import { HttpLine } from '../../net/fast-http.js';
import { FastWebSocket } from '../../net/fast-websocket.js';
import { MAX_MESSAGE_BYTES, oversized } from '../../net/frames.js';
import { attach, holdsBinary } from './attachments.js';
import { noteSent } from './engine-watch.js';
import { findPush, findPushWithBytes, findReply } from './shortcut.js';

/** @typedef {import('./client.js').SocketIoClient} Client */
/** @typedef {import('./shortcut.js').Shortcut} Shortcut */

const ACK_TYPE = Buffer.from('43');
const LONGEST_QUICK_REPLY = 100;
const PACKET_SEPARATOR = 0x1e;

/** What a transport of either generation takes for a WebSocket of the `ws` package. */
class WebSocketAdapter {
  binaryType = 'nodebuffer';
  onopen = () => {};
  onclose = () => {};
  /** @type {(event: { data: string | Buffer }) => void} */
  onmessage = () => {};
  #client;
  #shortcut;
  /** @type {any} socket.io-client's, once `ask` has sent for it */
  #socket = null;
  /** @type {{ event: unknown[], count: number, attachments: Buffer[], bytes: number } | null} */
  #incomplete = null;

  /**
   * @param {Client} client
   * @param {string} uri
   * @param {Record<string, string>} headers
   */
  constructor(client, uri, headers) {
    const { pathname, search } = new URL(uri);
    this.#client = client;
    this.#shortcut = /** @type {Shortcut} */ (client.shortcut);
    this.fast = new FastWebSocket(client.wire, pathname + search, headers, this);
  }

  /** @param {Parameters<FastWebSocket['send']>[0]} data */
  send(data) {
    this.fast.send(data);
  }

  /**
   * Sends an event as `socket.emit` would, where nothing could be ahead of it.
   * @param {any} socket
   * @param {unknown[]} event
   * @param {(...reply: unknown[]) => void} onReply
   * @returns {boolean} whether it has
   */
  ask(socket, event, onReply) {
    const client = this.#client;
    const { engine } = socket.io;
    const isIdle = socket.connected && engine.readyState === 'open' && engine.writeBuffer.length === 0;
    if (!isIdle || client.isSocketShared || holdsBinary(event)) return false;
    const text = `42${client.namespaceBytes}${socket.ids}${JSON.stringify(event)}`;
    socket.acks[socket.ids++] = onReply;
    this.#socket = socket;
    noteSent(client, Buffer.byteLength(text));
    this.fast.send(text);
    return true;
  }

  /**
   * Hands over a short reply to such an event, unless packets before it are still on their way up.
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   */
  #takeReply(buffer, start, end) {
    const client = this.#client;
    if (!this.#socket || !this.fast.isAllPushes || end - start > LONGEST_QUICK_REPLY) return false;
    const at = findReply(client, buffer, start, end);
    if (at === 0) return false;
    const id = Number(buffer.toString('latin1', start + 2 + client.namespaceBytes.length, at));
    const data = JSON.parse(buffer.toString('utf8', at, end));
    if (!Array.isArray(data)) return false;
    client.config.traffic.bytesRead += end - start;
    client.config.traffic.events.add(UNNAMED.reply, end - start);
    client.replyBytes = end - start;
    this.#socket.onack({ id, data });
    return true;
  }

  close() {
    this.fast.close();
  }

  terminate() {
    this.fast.terminate();
  }

  onOpen() {
    this.onopen();
  }

  /** @type {import('../../net/fast-websocket.js').Receiver['onClose']} */
  onClose(code, reason) {
    this.#client.wire.noteClose(code, reason);
    this.onclose();
  }

  /** @param {Buffer} data */
  onBinary(data) {
    const push = this.#incomplete;
    if (!push) return this.onmessage({ data });
    const { dialect, traffic } = this.#client.config;
    // Before version 3 an attachment starts with a type digit, and from then on it is counted as if it did.
    const attachment = dialect.socketIo < 3 ? data.subarray(1) : data;
    traffic.events.add(UNNAMED.binary, attachment.length + 1);
    traffic.bytesRead += attachment.length + 1;
    push.bytes += attachment.length + 1;
    if (push.bytes > 2 * MAX_MESSAGE_BYTES) throw oversized();
    if (push.attachments.push(attachment) < push.count) return true;
    this.#incomplete = null;
    this.#shortcut.takeWithBytes?.(attach(push.event, push.attachments), push.bytes, this.#isDeferred);
    return true;
  }

  /** From version 3 on, socket.io-client hands each packet to its listeners a tick later. */
  get #isDeferred() {
    return !this.fast.isAllPushes && this.#client.config.dialect.socketIo >= 3;
  }

  /**
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   */
  #beginPushWithBytes(buffer, start, end) {
    const head = findPushWithBytes(this.#client, buffer, start, end);
    if (!head) return false;
    if (this.#incomplete) throw new RangeError('an event came in the place of an attachment');
    const { traffic } = this.#client.config;
    traffic.events.read(buffer, head.at, end, end - start);
    traffic.bytesRead += end - start;
    const event = JSON.parse(buffer.toString('utf8', head.at, end));
    this.#incomplete = { event, count: head.count, attachments: [], bytes: end - start };
    return true;
  }

  /** @type {import('../../net/fast-websocket.js').Receiver['onText']} */
  onText(buffer, start, end) {
    const client = this.#client;
    const at = findPush(client, buffer, start, end);
    if (at === 0 && (this.#takeReply(buffer, start, end) || this.#beginPushWithBytes(buffer, start, end)))
      return true;
    if (at === 0) return this.onmessage({ data: this.#shortcut.textOf(buffer.subarray(start, end)) });
    const { traffic } = client.config;
    const { ack } = this.#shortcut;
    traffic.events.read(buffer, at, end, end - start);
    // An ack repeats its push up to the end of the id. It is queued first, as a listener may send something.
    if (ack && client.config.acknowledges && at > start + 2 + client.namespaceBytes.length) {
      this.fast.reply(ACK_TYPE, buffer, start + 2, at, ack);
      traffic.bytesWritten += at - start + ack.length;
    }
    this.#shortcut.take(buffer, at, end, end - start, this.#isDeferred);
    return true;
  }
}

export class FastWebSocketTransport extends NodeWebSocket {
  /** @type {NodeWebSocket['createSocket']} */
  createSocket(uri, _protocols, { headers }) {
    const { client } = /** @type {any} */ (this.opts);
    // Its own copy of the options has served, and is a tenth of a client's memory.
    this.opts = /** @type {any} */ (this.socket).opts;
    return new WebSocketAdapter(client, uri, headers);
  }
}

/**
 * V8 gives each list of listeners room for 17, and that spare room is a fifth of a client's memory.
 * @param {any} socket one that has connected
 */
export function trimListeners(socket) {
  const { io } = socket;
  for (const { _callbacks: lists } of [socket, io, io.decoder, io.engine, io.engine.transport])
    for (const event in lists) lists[event] = lists[event].slice();
}

/** Socket.IO 2 takes its transports by name from one table, so ours is put in the place of the stock one there. */
export function loadOldLibrary() {
  const require = createRequire(import.meta.url);
  const { transports } = createRequire(require.resolve('socket.io-client-v2'))('engine.io-client');
  transports.websocket = class extends transports.websocket {
    doOpen() {
      const { client } = this.socket.transportOptions;
      if (!client) return super.doOpen();
      this.ws = new WebSocketAdapter(client, this.uri(), this.extraHeaders);
      this.addEventListeners();
    }
  };
  return require('socket.io-client-v2');
}

export class FastPollingTransport extends NodeXHR {
  /** @type {Client} */
  #client = /** @type {any} */ (this.opts).client;
  /** As in a browser, one connection waits for packets while another sends them. */
  #lines = { GET: new HttpLine(this.#client.wire), POST: new HttpLine(this.#client.wire) };
  #headers = Object.entries({
    host: this.#client.wire.route.url.host,
    accept: '*/*',
    'accept-encoding': ACCEPT_ENCODING,
    ...this.opts.extraHeaders,
    cookie: '',
  })
    .flatMap(([name, value]) => (value ? `${name}: ${value}\r\n` : []))
    .join('');

  /**
   * @param {'GET' | 'POST'} method
   * @param {string} rest any further headers, the blank line and the body
   * @param {(body: Buffer) => void} onBody
   */
  #request(method, rest, onBody) {
    const { wire } = this.#client;
    const uri = this.uri();
    const target = uri.slice(uri.indexOf('/', 'https://'.length));
    const cookie = wire.cookieHeader(this.opts.extraHeaders?.cookie, target);
    const head = `${method} ${target} HTTP/1.1\r\n${this.#headers}${cookie && `cookie: ${cookie}\r\n`}`;
    this.#lines[method].send(`${head}connection: keep-alive\r\n${rest}`, (body) =>
      body ? onBody(body) : this.onError('xhr error', null),
    );
  }

  doPoll() {
    this.#request('GET', '\r\n', (body) => this.#receive(body));
  }

  /**
   * @param {string} data
   * @param {() => void} done
   */
  doWrite(data, done) {
    this.#request(
      'POST',
      `content-type: text/plain;charset=UTF-8\r\ncontent-length: ${Buffer.byteLength(data)}\r\n\r\n${data}`,
      done,
    );
  }

  /** @param {Buffer} body a body of pushes alone takes the shortcut, and any other goes up whole, which keeps the order */
  #receive(body) {
    const client = this.#client;
    const shortcut = /** @type {Shortcut} */ (client.shortcut);
    /** @type {[start: number, at: number, end: number][]} */
    const pushes = [];
    for (let start = 0, end; start < body.length; start = end + 1) {
      end = body.indexOf(PACKET_SEPARATOR, start);
      if (end < 0) end = body.length;
      const at = findPush(client, body, start, end);
      if (at === 0) return this.onData(body.toString());
      pushes.push([start, at, end]);
    }
    // The next poll starts ahead of the acks, as it does when packets go up a tick later. A "6" does nothing else.
    this.onData('6');
    for (const [start, at, end] of pushes) {
      if (client.config.acknowledges && at > start + 2 + client.namespaceBytes.length)
        this.socket.write(`3${body.toString('utf8', start + 2, at)}${shortcut.ack}`);
      client.config.traffic.events.read(body, at, end, end - start);
      shortcut.take(body, at, end, end - start, false);
    }
  }

  /** @param {Parameters<NodeXHR['onClose']>[0]} details */
  onClose(details) {
    for (const line of Object.values(this.#lines)) line.close();
    super.onClose(details);
  }

  /** @param {() => void} onPause the upgrade to WebSocket goes ahead */
  pause(onPause) {
    super.pause(() => {
      for (const line of Object.values(this.#lines)) line.close();
      onPause();
    });
  }
}
