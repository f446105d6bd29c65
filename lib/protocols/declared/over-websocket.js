/** A declared protocol on a plain WebSocket. */
import { WebSocketClient } from '../websocket/client.js';
import { speaking } from './client.js';
import { parseOnce } from './json.js';

/** @type {typeof parseOnce} what is not JSON stays text */
function decode(buffer, start, end) {
  try {
    return parseOnce(buffer, start, end);
  } catch {
    return buffer.toString('utf8', start, end);
  }
}

/** @param {unknown} path is escaped as a browser would escape it */
function checkPath(path) {
  if (typeof path === 'string' && /^\/[^?#]*$/.test(path)) return new URL(`ws://host${path}`).pathname;
  throw new TypeError(
    'path() must return text that starts with a slash and has no ? or #, such as `/${encodeURIComponent(room)}`',
  );
}

/**
 * @param {import('../../public.js').Protocol} module
 * @param {string} path
 */
export function overWebSocket(module, path) {
  return class extends speaking(WebSocketClient, module, path) {
    subprotocols = module.subprotocols ?? [];

    address() {
      const given = super.address();
      const room = this.roomAhead;
      try {
        const ending = typeof module.path === 'function' ? checkPath(module.path(this.connection, room)) : '';
        return {
          path: given.path + ending,
          query: module.query?.(this.connection, given.query, room) ?? given.query,
        };
      } catch (error) {
        throw this.blame(error);
      }
    }

    /** @param {import('../../public.js').Outgoing} message */
    emit({ args }) {
      if (args.length !== 1)
        throw new TypeError(
          'a plain WebSocket sends one value at a time; put several in an array or an object',
        );
      this.write(args[0]);
    }

    /** @type {WebSocketClient['onText']} */
    onText(buffer, start, end) {
      super.onText(buffer, start, end);
      const bytes = end - start;
      const value = this.skim(buffer, start, end, bytes) ? null : decode(buffer, start, end);
      if (value !== null) this.receive({ event: '', args: [value], bytes });
      return !this.isEntering;
    }

    /** @param {Buffer} data */
    onBinary(data) {
      super.onBinary(data);
      this.receive({ event: '', args: [data], bytes: data.length });
      return !this.isEntering;
    }
  };
}
