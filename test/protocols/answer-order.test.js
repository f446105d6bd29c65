import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { Server } from 'socket.io';
import { listen, study, tempFile } from '../support/harness.js';

const protocolWith = (joined) =>
  tempFile(
    'protocol.mjs',
    `export const transport = 'socket.io';
    export const has = ['roster'];
    export async function join(connection) {
      const others = await connection.request('enter');
      ${joined}
    }
    export const receive = (connection, id) => connection.updateRoom({ added: [id] });`,
  );

test('the members in an ack do not undo the updates that come in one piece with it', async (t) => {
  const http = createServer();
  const io = new Server(http);
  let waiting = [];
  io.on('connection', (socket) =>
    socket.on('enter', (reply) => {
      if (waiting.push([socket, reply]) === 1) setTimeout(letIn, 100);
    }),
  );
  function letIn() {
    for (const [socket, reply] of waiting) {
      reply([...(io.sockets.adapter.rooms.get('all') ?? [])]);
      io.to('all').emit('came', socket.id);
      socket.join('all');
    }
    waiting = [];
  }
  const url = await listen(t, http);
  for (const joined of ['connection.updateRoom({ all: others });', 'return { others };']) {
    const { trial } = await study({
      url,
      protocol: protocolWith(joined),
      n: 5,
      transport: 'polling',
      timeout: '1s',
    });
    assert.deepEqual([trial.rosters.checked, trial.rosters.wrong], [5, 0]);
  }
});
