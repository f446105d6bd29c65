/** What the recorded apps share: an HTTP server, and books of what was relayed, dropped and refused in each room. */
import { createServer } from 'node:http';
import express from 'express';

/** @param {{ dropEvery?: number }} behaviour */
export function createApp({ dropEvery = Infinity } = {}) {
  const app = express().use(express.json(), express.urlencoded({ extended: false }));
  const rooms = new Map();
  const books = { requests: [], invalid: 0, rooms };
  app.use((request, _, next) => (books.requests.push(`${request.method} ${request.path}`), next()));
  const roomOf = (name) => {
    if (!rooms.has(name))
      rooms.set(name, { members: new Map(), names: new Set(), relayed: 0, dropped: 0, uncounted: 0 });
    return rooms.get(name);
  };
  let passed = 0;
  const relay = (room, send) => {
    if (++passed % dropEvery === 0) return void room.dropped++;
    room.relayed++;
    send();
  };
  return { app, server: createServer(app), books, roomOf, relay };
}

export const page = (body, script) =>
  `<!doctype html><meta charset="utf-8">${body}<script type="module">${script}</script>`;
