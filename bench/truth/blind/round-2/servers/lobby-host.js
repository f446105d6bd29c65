// A lobby is deleted when its host leaves, and the next guest to leave makes leaveLobby throw, which ends
// the process.
import { serve } from './base-socket-io.js';

const lobbies = new Map();

function enterLobby(client, room) {
  if (!lobbies.has(room)) lobbies.set(room, { host: client.id, players: new Set() });
  lobbies.get(room).players.add(client.id);
}

function leaveLobby(client) {
  if (client.room === null) return;
  const lobby = lobbies.get(client.room);
  lobby.players.delete(client.id);
  if (lobby.host === client.id) lobbies.delete(client.room);
}

serve({ onJoin: enterLobby, onLeave: leaveLobby });
