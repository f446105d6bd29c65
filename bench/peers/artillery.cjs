const { setTimeout: sleep } = require('node:timers/promises');

const { clients, concurrency, messages, rate } = JSON.parse(String(process.env.WORK));
let [free, pushes] = [concurrency, 0];
/** @type {(() => void)[]} */
const waiting = [];
/** @type {{ socket: any, done: () => void }[]} */
const joined = [];

/**
 * Artillery has connected the socket by now. This logs it in, in turn, and stays until all the work is done.
 * @param {any} context
 * @param {import('node:events').EventEmitter} events
 * @param {() => void} done
 */
exports.join = (context, events, done) => {
  const socket = context.sockets[''];
  socket.on('easyrtcCmd', (/** @type {any} */ message, /** @type {Function} */ acknowledge) => {
    if (message.msgType === 'roomData') pushes++;
    acknowledge({ msgType: 'ack' });
  });
  socket.on('easyrtcMsg', (/** @type {any} */ { msgData }, /** @type {Function} */ acknowledge) => {
    pushes++;
    events.emit('histogram', 'delivery', Date.now() - msgData.sentAt);
    acknowledge({ msgType: 'ack' });
  });
  const logIn = () =>
    socket.emit('easyrtcAuth', { msgType: 'authenticate', msgData: { apiVersion: '1.1.1-beta' } }, () => {
      if (joined.push({ socket, done }) === clients) finish();
      else (waiting.shift() ?? (() => free++))();
    });
  if (free > 0 && free--) logIn();
  else waiting.push(logIn);
};

async function finish() {
  const talks = joined.map(async ({ socket }, index) => {
    await sleep((1000 * index) / rate / clients);
    for (let sent = 0; sent < messages; sent++) {
      const msgData = { sentAt: Date.now(), text: 'x'.repeat(100) };
      socket.emit('easyrtcMsg', { msgType: 'chat', targetRoom: 'default', msgData }, () => {});
      await sleep(1000 / rate);
    }
  });
  await Promise.all(talks);
  for (let seen = -1; seen !== pushes; await sleep(1000)) seen = pushes;
  console.log(`pushes=${pushes}`);
  for (const { done } of joined) done();
}
