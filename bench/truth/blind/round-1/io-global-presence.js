// On every join the server sends the whole list of profiles to everyone online, whatever their room, so the
// bytes grow with the cube of the clients.
import { randomBytes } from 'node:crypto';
import { serve } from './io-base.js';

const profiles = new Map();

function announceEveryone(socket) {
  profiles.set(socket.id, { id: socket.id, picture: randomBytes(4500).toString('base64') });
  io.emit('online', [...profiles.values()]);
}

const io = serve({ onJoin: announceEveryone, onLeave: (socket) => profiles.delete(socket.id) });
