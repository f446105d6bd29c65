/** Sends each client 40 messages of 1 MB, through `ws`, `wss` or `socket.io`, as its first argument says. */
const { readFileSync } = require('node:fs');

const [kind, key, cert] = process.argv.slice(2);
const server = key
  ? require('node:https').createServer({ key: readFileSync(key), cert: readFileSync(cert) })
  : require('node:http').createServer();
const sockets =
  kind === 'socket.io'
    ? new (require('socket.io').Server)(server)
    : new (require('ws').WebSocketServer)({ server });
sockets.on('connection', (socket) =>
  socket.on('message', () => {
    for (let sent = 0; sent < 40; sent++) socket.send('x'.repeat(1e6));
  }),
);
server.listen(Number(process.env.PORT), '127.0.0.1');
