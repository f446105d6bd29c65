// The record of a meeting is deleted when its host leaves, so the server crashes in closeSeat when a guest
// leaves after the host.
import { serve } from './ws-base.js';

const meetings = new Map();

function openSeat(client) {
  if (!meetings.has(client.room)) meetings.set(client.room, { host: client, seats: 0 });
  meetings.get(client.room).seats += 1;
}

function closeSeat(client) {
  if (!client.room) return;
  const meeting = meetings.get(client.room);
  meeting.seats -= 1;
  if (meeting.host === client) meetings.delete(client.room);
}

serve({ onJoin: openSeat, onLeave: closeSeat });
