/** Matches a WebSocket's pongs to its pings, of which several may be under way. */

/** @typedef {{ ping: (payload: string) => void, onPong: ((payload: string) => void) | null }} Pingable */

/** @type {WeakMap<Pingable, Map<number, (value?: unknown) => void>>} by the number that each ping carries */
const unanswered = new WeakMap();
let sent = 0;

/**
 * @param {Pingable} socket
 * @param {(value?: unknown) => void} onAnswer
 * @returns {() => void} ends the wait, and is due after an answer too
 */
export function sendPing(socket, onAnswer) {
  const waits = unanswered.get(socket) ?? new Map();
  unanswered.set(socket, waits);
  // A server may answer only the latest of several pings, and that answers those before it.
  socket.onPong ??= (payload) => {
    for (const [number, answer] of waits) if (number <= (Number(payload) || Infinity)) answer();
  };
  const number = ++sent;
  waits.set(number, onAnswer);
  socket.ping(String(number));
  return () => void waits.delete(number);
}
