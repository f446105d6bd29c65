/**
 * Stock EasyRTC servers behind one port, as many as the one argument says. They share no state, so each connection
 * goes to the process that `group` in its query names, as a load balancer would keep a room together.
 */
import cluster from 'node:cluster';
import { once } from 'node:events';
import { createServer } from 'node:net';

if (cluster.isPrimary) {
  const servers = Array.from({ length: Number(process.argv[2]) }, () => cluster.fork());
  await Promise.all(servers.map((server) => once(server, 'message')));
  const balancer = createServer((socket) =>
    socket
      .on('error', () => {})
      .once('data', (request) => {
        // Node would read on until the other process has taken the socket, and throw those bytes away.
        /** @type {any} */ (socket)._handle.readStop();
        const text = request.toString('latin1');
        const group = Number(/[?&]group=(\d+)/.exec(text)?.[1] ?? 0);
        servers[group % servers.length].send(text, socket);
      }),
  );
  balancer.listen(Number(process.env.PORT), '127.0.0.1', () => console.log('listening'));
} else {
  const { create } = await import('./start.js');
  const http = await create();
  process.on('message', (/** @type {string} */ text, /** @type {any} */ socket) => {
    if (!socket) return;
    http.emit('connection', socket);
    socket.emit('data', Buffer.from(text, 'latin1'));
  });
  process.send?.('ready');
}
