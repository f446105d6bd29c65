/** A declared protocol on Socket.IO. */
import { SocketIoClient } from '../socket-io/client.js';
import { speaking } from './client.js';

const EVENT_PACKETS = [2, 5];
const EMPTY_ACK = Buffer.from('[]');

/**
 * @param {import('../../public.js').Protocol} module
 * @param {string} path
 */
export function overSocketIo(module, path) {
  return class extends speaking(SocketIoClient, module, path) {
    /** @type {any} the socket, reached without telling the fast transports that someone listens on it */
    #socket = null;
    /** @type {number[]} the sizes of the events that are on their way up through socket.io-client */
    #sizes = [];
    /** @type {SocketIoClient['shortcut']} */
    shortcut =
      this.config.isFast && module.skim
        ? {
            ack: EMPTY_ACK,
            isPush: () => true,
            textOf: String,
            take: (buffer, at, end, bytes, isDeferred) => {
              this.config.traffic.bytesRead += bytes;
              if (!isDeferred && this.skim(buffer, at, end, bytes)) return;
              const [event, message] = JSON.parse(buffer.toString('utf8', at, end));
              if (isDeferred) process.nextTick(() => this.receive(message, bytes, event));
              else this.receive(message, bytes, event);
            },
          }
        : null;

    /** @param {any} socket */
    listenTo(socket) {
      this.#socket = socket;
      // Every generation of the client has this event, where `onAny` came with the third.
      socket.io.on('packet', (/** @type {any} */ { type, id, data }) => {
        if (!EVENT_PACKETS.includes(type) || !Array.isArray(data)) return;
        if (id !== undefined && this.config.acknowledges && !socket.hasListeners(data[0])) socket.ack(id)();
        this.receive(data[1], this.#sizes.shift() ?? 0, data[0]);
      });
    }

    /** @type {SocketIoClient['countPush']} */
    countPush(packet, bytes) {
      if (EVENT_PACKETS.includes(Number(packet[0]))) this.#sizes.push(bytes);
    }

    /** @param {unknown[]} event its name and arguments */
    write(...event) {
      this.#socket.emit(...event);
    }
  };
}
