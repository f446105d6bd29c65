/** A client of any plain WebSocket server. A protocol that runs on one adds its own messages to this. */
import { WebSocket } from 'ws';
import { Failure } from '../../base/errors.js';
import { bufferOf, isBytes } from '../../net/bytes.js';
import { AS_CHROME } from '../../net/deflate.js';
import { UNNAMED } from '../../net/event-counts.js';
import { FastWebSocket } from '../../net/fast-websocket.js';
import { MAX_MESSAGE_BYTES } from '../../net/frames.js';
import { knock } from '../../net/knock.js';
import { SUBPROTOCOL_HEADER, subprotocolsIn } from '../../net/subprotocols.js';
import { requestHeaders, upgradeHeaders } from '../../net/upgrade.js';
import { Client } from '../client.js';

/** @typedef {import('../../net/fast-websocket.js').Receiver} Receiver */

const CLOSE = { goingAway: 1001, noCode: 1005, noFrame: 1006, tooLarge: 1009 };

/** The `ws` package behind the face of a FastWebSocket, for `--client=plain`. */
class PlainWebSocket {
  /** @type {((payload: string) => void) | null} */
  onPong = null;
  #socket;

  /** @param {ConstructorParameters<typeof FastWebSocket>} parts */
  constructor(...[wire, target, headers, receiver]) {
    const options = {
      agent: wire.agent,
      headers,
      maxPayload: MAX_MESSAGE_BYTES,
      perMessageDeflate: AS_CHROME,
    };
    this.#socket = new WebSocket(wire.route.url.origin + target, options)
      .on('open', () => receiver.onOpen())
      .on('message', (/** @type {Buffer} */ data, isBinary) => {
        wire.heardAt = performance.now();
        if (isBinary) receiver.onBinary(data);
        else receiver.onText(data, 0, data.length);
      })
      .on('ping', () => (wire.heardAt = performance.now()))
      .on('pong', (payload) => this.onPong?.(String(payload)))
      .on('error', (error) => wire.note(error))
      .on('close', (code, reason) => receiver.onClose(code === CLOSE.noFrame ? null : code, String(reason)));
  }

  /** @param {string | ArrayBufferView} data */
  send(data) {
    this.#socket.send(data);
  }

  /** @param {string} payload */
  ping(payload) {
    this.#socket.ping(payload);
  }

  close() {
    this.#socket.close(1000);
  }

  terminate() {
    this.#socket.terminate();
  }
}

/** @implements {Receiver} */
export class WebSocketClient extends Client {
  /** @type {FastWebSocket | PlainWebSocket | null} */
  #socket = null;
  /** @type {Promise<void> | null} */
  #connected = null;
  #onOpen = () => {};
  #target = '';
  /** @type {string[]} offered ahead of any that a header names */
  subprotocols = [];

  /** @returns {{ path: string, query: Record<string, string> }} what the request asks for */
  address() {
    return { path: this.config.dialect.path, query: this.credentials('query') };
  }

  get #headers() {
    /** @type {Record<string, string>} */
    const headers = requestHeaders(this.wire.route.url, this.credentials('headers'));
    const given = subprotocolsIn(headers[SUBPROTOCOL_HEADER]);
    const offer = [...new Set([...this.subprotocols, ...given])].join(', ');
    return offer ? { ...headers, [SUBPROTOCOL_HEADER]: offer } : headers;
  }

  connect() {
    return (this.#connected ??= this.wait('connect', (resolve) => {
      const { path, query } = this.address();
      const search = String(new URLSearchParams(query));
      this.#target = path + (search && `?${search}`);
      this.#onOpen = () => resolve(undefined);
      this.#socket = new (this.config.isFast ? FastWebSocket : PlainWebSocket)(
        this.wire,
        this.#target,
        this.#headers,
        this,
      );
      return () => {};
    }));
  }

  /** @param {unknown} message text and bytes go as they are, and anything else as JSON */
  write(message) {
    if (!this.#socket || this.connectedAt === null) throw new TypeError('the WebSocket is not open yet');
    const data =
      typeof message === 'string' ? message : isBytes(message) ? bufferOf(message) : JSON.stringify(message);
    this.config.traffic.bytesWritten += Buffer.byteLength(data);
    this.#socket.send(data);
  }

  onOpen() {
    this.connectedAt = performance.now();
    this.#onOpen();
  }

  /** @type {Receiver['onText']} */
  onText(buffer, start, end) {
    this.config.traffic.events.read(buffer, start, end, end - start);
    this.config.traffic.bytesRead += end - start;
  }

  /** @param {Buffer} data */
  onBinary(data) {
    this.config.traffic.events.add(UNNAMED.binary, data.length);
    this.config.traffic.bytesRead += data.length;
  }

  /** @type {Receiver['onClose']} */
  onClose(code, reason) {
    if (code === null) {
      const when = this.connectedAt === null ? 'during the handshake' : 'with no goodbye';
      return this.lose(this.wire.problem ?? new Failure('stay', 'CLOSED', `the connection ended ${when}`));
    }
    const how = `${code === CLOSE.noCode ? 'no code' : `code ${code}`}${reason && ` (${reason})`}`;
    const cause =
      code === CLOSE.tooLarge
        ? 'PAYLOAD_TOO_LARGE'
        : code === CLOSE.goingAway
          ? 'CLOSED'
          : 'SERVER_DISCONNECT';
    this.lose(new Failure('stay', cause, `the server closed the WebSocket with ${how}`));
  }

  /** @type {Client['knock']} This client's own handshake, in a version of WebSocket that there is not. */
  knock(timeoutMs) {
    const headers = upgradeHeaders(this.#headers);
    return knock(this.wire, this.#target, { ...headers, 'sec-websocket-version': '255' }, timeoutMs);
  }

  get webSocket() {
    return this.#socket;
  }

  hangUp() {
    this.#socket?.close();
  }
}
