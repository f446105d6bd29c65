const clients = Number(process.env.CLIENTS);
let free = Number(process.env.CONCURRENCY);
let [joined, updates, seen] = [0, 0, -1];
/** @type {(() => void)[]} */
const waiting = [];
/** @type {(() => void)[]} */
const staying = [];

/**
 * Artillery has connected the socket by now. This logs it in, in turn, and stays until the updates have drained.
 * @param {any} context
 * @param {unknown} _events
 * @param {() => void} done
 */
exports.join = (context, _events, done) => {
  const socket = context.sockets[''];
  socket.on('easyrtcCmd', (/** @type {any} */ message, /** @type {Function} */ acknowledge) => {
    if (message.msgType === 'roomData') updates++;
    acknowledge({ msgType: 'ack' });
  });
  const logIn = () =>
    socket.emit('easyrtcAuth', { msgType: 'authenticate', msgData: { apiVersion: '1.1.1-beta' } }, () => {
      staying.push(done);
      if (++joined === clients) drain();
      else (waiting.shift() ?? (() => free++))();
    });
  if (free > 0 && free--) logIn();
  else waiting.push(logIn);
};

function drain() {
  if (seen !== updates) {
    seen = updates;
    return void setTimeout(drain, 500);
  }
  console.log(`updates=${updates}`);
  for (const leave of staying) leave();
}
