/** A declared protocol on a plain WebSocket. */
import { WebSocketClient } from '../websocket/client.js';
import { speaking } from './client.js';

/** @param {string} text what is not JSON stays text */
function decode(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * @param {import('../../public.js').Protocol} module
 * @param {string} path
 */
export function overWebSocket(module, path) {
  return class extends speaking(WebSocketClient, module, path) {
    query() {
      try {
        return module.query?.(this.connection, super.query()) ?? super.query();
      } catch (error) {
        throw this.blame(error);
      }
    }

    /** @type {WebSocketClient['onText']} */
    onText(buffer, start, end) {
      super.onText(buffer, start, end);
      if (!this.skim(buffer, start, end, end - start))
        this.receive(decode(buffer.toString('utf8', start, end)), end - start);
      return !this.isEntering;
    }

    /** @param {Buffer} data */
    onBinary(data) {
      super.onBinary(data);
      this.receive(data, data.length);
    }
  };
}
