// A ws relay for docs/examples/websocket-protocol.js that is late, loses or repeats, as the JSON in its argument says.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

/**
 * @typedef {object} Faults
 * @property {number} [delayMs] every delivery takes this long
 * @property {number} [tailMs] one delivery in a hundred takes this long
 * @property {number} [starvedMs] the seventh client gets everything this late
 * @property {number} [flushMs] the seventh client gets everything together, this often
 * @property {number} [onceMs] one single delivery takes this long
 * @property {number} [dropEvery]
 * @property {number} [repeatEvery]
 * @property {number} [answerMs] it pings this often, and hangs up on a client that answers a fifth of them that late
 */
/** @type {Faults} */
const faults = JSON.parse(process.argv[2] ?? '{}');
const { delayMs = 0, tailMs, starvedMs, flushMs, onceMs, dropEvery = 0, repeatEvery = 0, answerMs } = faults;
const STARVED = 6;

/** @type {{ id: string, socket: import('ws').WebSocket }[]} */
let members = [];
let deliveries = 0;

/** @param {number} receiver */
function delayFor(receiver) {
  if (receiver === STARVED && flushMs) return flushMs - (Date.now() % flushMs);
  if (receiver === STARVED && starvedMs) return starvedMs;
  if (tailMs && deliveries % 101 === 0) return tailMs;
  return onceMs && deliveries === 10_000 ? onceMs : delayMs;
}

/** @param {import('ws').WebSocket} socket */
function watchAnswers(socket) {
  let [all, late] = [0, 0];
  setInterval(() => socket.ping(String(Date.now())), answerMs);
  socket.on('pong', (sentAt) => {
    late += Number(Date.now() - Number(sentAt) > Number(answerMs));
    if (++all > 20 && late > all / 5) socket.close(1008, 'answers late');
  });
}

new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) }).on('connection', (socket) => {
  const id = randomUUID();
  if (answerMs) watchAnswers(socket);
  socket.on('close', () => (members = members.filter((member) => member.id !== id)));
  socket.on('message', (text) => {
    const { op, kind, data } = JSON.parse(String(text));
    if (op === 'hello') socket.send(JSON.stringify({ op: 'welcome', id }));
    if (op === 'join') {
      for (const other of members) other.socket.send(JSON.stringify({ op: 'came', id }));
      members.push({ id, socket });
      socket.send(JSON.stringify({ op: 'members', ids: members.map((member) => member.id) }));
    }
    if (op !== 'say') return;
    const message = JSON.stringify({ op, from: id, kind, data });
    for (const [receiver, other] of members.entries()) {
      if (other.socket === socket || ++deliveries % dropEvery === 0) continue;
      const ms = delayFor(receiver);
      if (ms) setTimeout(() => other.socket.send(message), ms);
      else other.socket.send(message);
      if (deliveries % repeatEvery === 0) other.socket.send(message);
    }
  });
});
