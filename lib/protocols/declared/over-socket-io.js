/** A declared protocol on Socket.IO. */
import { withBuffers } from '../socket-io/attachments.js';
import { SocketIoClient } from '../socket-io/client.js';
import { speaking } from './client.js';
import { parseOnce } from './json.js';

/** @typedef {import('../../public.js').Outgoing} Outgoing */
/** @typedef {import('../socket-io/shortcut.js').Shortcut} Shortcut */

const EVENT_PACKETS = [2, 5];
const ACK_PACKETS = [3, 6];

/** @implements {Shortcut} hands every push to the module, with none of socket.io-client's work */
class EventReader {
  textOf = String;
  #client;

  /** @param {any} client */
  constructor(client) {
    this.#client = client;
  }

  isPush() {
    return true;
  }

  /** @type {Shortcut['take']} */
  take(buffer, at, end, bytes, isDeferred) {
    this.#client.config.traffic.bytesRead += bytes;
    if (!isDeferred && this.#client.skim(buffer, at, end, bytes)) return;
    this.takeWithBytes(parseOnce(buffer, at, end), bytes, isDeferred);
  }

  /** @type {Required<Shortcut>['takeWithBytes']} */
  takeWithBytes(args, bytes, isDeferred) {
    const message = { event: args.shift(), args, bytes };
    if (isDeferred) process.nextTick(() => this.#client.receive(message));
    else this.#client.receive(message);
  }
}

/**
 * @param {import('../../public.js').Protocol} module
 * @param {string} path
 */
export function overSocketIo(module, path) {
  return class extends speaking(SocketIoClient, module, path) {
    /** @type {any} the socket, reached without telling the fast transports that someone listens on it */
    #socket = null;
    /** @type {number[]} the sizes of the events and acks that are on their way up through socket.io-client */
    #sizes = [];
    /** @type {SocketIoClient['shortcut']} */
    shortcut = this.config.isFast ? new EventReader(this) : null;

    /** @param {any} socket */
    listenTo(socket) {
      this.#socket = socket;
      // Every generation of the client has this event, where `onAny` came with the third.
      socket.io.on('packet', (/** @type {any} */ { type, id, data }) => {
        if (ACK_PACKETS.includes(type)) this.replyBytes = this.#sizes.shift() ?? 0;
        if (!EVENT_PACKETS.includes(type)) return;
        const bytes = this.#sizes.shift() ?? 0;
        if (!Array.isArray(data)) return;
        const [event, ...args] = data;
        // A scenario that listens on the bare socket gives the answer itself.
        if (id === undefined || socket.hasListeners(event)) return void this.receive({ event, args, bytes });
        if (this.config.acknowledges) this.wire.batch?.readPromptly();
        const ack = socket.ack(id);
        const reply = (/** @type {unknown[]} */ ...answer) =>
          void (this.ended || ack(...withBuffers(answer)));
        const reading = this.receive({ event, args, bytes, reply });
        // Only the first answer is sent, so this empty one waits until `receive` and any wait have had their turn.
        if (this.config.acknowledges) Promise.resolve(reading).then(() => setImmediate(reply));
      });
    }

    /** @type {SocketIoClient['countPush']} */
    countPush(packet, bytes) {
      const type = Number(packet[0]);
      if (EVENT_PACKETS.includes(type) || ACK_PACKETS.includes(type)) this.#sizes.push(bytes);
    }

    /** @type {SocketIoClient['countAttachment']} */
    countAttachment(bytes) {
      if (this.#sizes.length > 0) this.#sizes[this.#sizes.length - 1] += bytes;
    }

    /** @param {Outgoing} message */
    emit({ event, args }) {
      this.#socket.emit(event, ...withBuffers(args));
    }

    /** @param {Outgoing} message */
    async exchange({ event = '', args }) {
      await this.connect();
      return this.ask(event, [event, ...withBuffers(args)], (...answer) => {
        this.noteAnswer();
        return { event, args: answer, bytes: this.replyBytes };
      });
    }
  };
}
