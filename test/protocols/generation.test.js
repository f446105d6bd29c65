import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { Server } from 'socket.io';
import { listen, study, tempFile } from '../support/harness.js';

test('a server that also speaks the old generations gets the current one, and --auth', async (t) => {
  const server = createServer();
  const io = new Server(server, { allowEIO3: true });
  t.after(() => io.close());
  io.use(({ handshake }, next) =>
    next(handshake.auth.token === 'sesame' ? undefined : new Error('no token')),
  );
  // netty-socketio frames a poll in the old way whenever it is asked for base64.
  server.prependListener('request', (request) => {
    if (request.url.includes('b64=1')) request.url = request.url.replace('EIO=4', 'EIO=3');
  });
  const protocol = tempFile('bare.mjs', "export const transport = 'socket.io';");
  const { trial } = await study({ url: await listen(t, server), protocol, auth: ['token=sesame'], n: 2 });
  assert.deepEqual([trial.target.socketIo, trial.clients.joined], [4, 2]);
});
