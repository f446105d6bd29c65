// The server derives the key of the room anew for every signal, on the event loop, so deriveRoomKey uses up
// the CPU.
import { createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { serve } from './io-base.js';

const secret = randomBytes(32);

function deriveRoomKey(room) {
  return pbkdf2Sync(secret, room, 25_000, 32, 'sha512');
}

function sign(socket, message) {
  const key = deriveRoomKey(socket.data.room);
  message.signature = createHmac('sha256', key).update(JSON.stringify(message)).digest('hex');
}

serve({ onSignal: sign });
