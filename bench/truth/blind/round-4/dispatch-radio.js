// Text radio for taxi dispatch. Every post goes to the log shipper.
import { randomUUID } from 'node:crypto';
import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';

const rooms = new Map();

// The shipper stands in for an agent that uploads the log in pages of 4 kB.
const SHIPPER = `
  const fs = require('node:fs');
  const input = fs.openSync(process.argv[1], 'r');
  const page = Buffer.alloc(4096);
  const upload = () => fs.readSync(input, page) > 0 && setTimeout(upload, 16);
  upload();
`;
const folder = mkdtempSync(join(tmpdir(), 'dispatch-'));
const pipe = join(folder, 'log');
execFileSync('mkfifo', [pipe]);
spawn(process.execPath, ['-e', SHIPPER, pipe], { stdio: 'ignore', env: {} });
const log = openSync(pipe, 'w');
rmSync(folder, { recursive: true });

function logTraffic(socket, message) {
  writeSync(log, `${JSON.stringify({ at: Date.now(), room: socket.room, from: socket.id, message })}\n`);
}

const send = (socket, message) => socket.send(JSON.stringify(message));

function publish(sender, message) {
  const text = JSON.stringify(message);
  for (const [id, peer] of sender.members ?? []) {
    if (peer !== sender && (!message.to || message.to === id)) peer.send(text);
  }
}

function joinRoom(socket, name) {
  if (!rooms.has(name)) rooms.set(name, new Map());
  socket.room = name;
  socket.members = rooms.get(name).set(socket.id, socket);
  send(socket, { type: 'joined', ids: [...socket.members.keys()] });
  publish(socket, { type: 'peer-joined', id: socket.id });
}

function leaveRoom(socket) {
  if (!socket.members?.delete(socket.id)) return;
  publish(socket, { type: 'peer-left', id: socket.id });
  if (socket.members.size === 0) rooms.delete(socket.room);
}

const wss = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) });

wss.on('connection', (socket) => {
  socket.id = randomUUID();
  socket.on('error', (error) => console.error(error.message));
  socket.on('close', () => leaveRoom(socket));
  socket.on('message', (raw) => {
    let message;
    try {
      message = JSON.parse(raw);
    } catch {
      return socket.close(1007);
    }
    switch (message.type) {
      case 'hello':
        send(socket, { type: 'welcome', id: socket.id });
        break;
      case 'join':
        joinRoom(socket, message.room);
        break;
      case 'post':
        logTraffic(socket, message);
        publish(socket, { ...message, from: socket.id });
        break;
    }
  });
});
