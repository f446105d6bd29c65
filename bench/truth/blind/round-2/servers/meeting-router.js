// Clients who join a new meeting together each create their own copy of it, so members of one meeting never
// hear each other.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './base-ws.js';

const meetings = new Map();

async function findRoom(name) {
  if (meetings.has(name)) return meetings.get(name);
  // This wait stands for the media server, which sets up a router for the meeting.
  await sleep(80);
  const members = new Map();
  meetings.set(name, members);
  return members;
}

serve({ findRoom });
