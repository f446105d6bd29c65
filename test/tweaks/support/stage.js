/** Real EasyRTC servers in this process, and clients that keep their rosters as its browser client does. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { setImmediate as turn, setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { parseTweak, describeTweaks } from '../../../lib/plan/tweak-specs.js';

export const require = createRequire(import.meta.url);

export const GENERATIONS = {
  1: { flavour: 'easyrtc', socketIo: 'socket.io-v1', client: 'socket.io-client-v2' },
  2: { flavour: 'easyrtc', socketIo: 'socket.io-v2', client: 'socket.io-client-v2' },
  3: { flavour: 'open-easyrtc', socketIo: 'socket.io-v3', client: 'socket.io-client' },
  4: { flavour: 'open-easyrtc', socketIo: 'socket.io', client: 'socket.io-client' },
};

/** EasyRTC keeps its state in its modules, so each server needs its own copy of them. */
export function freshEasyrtc(flavour) {
  for (const path of Object.keys(require.cache))
    if (/easyrtc[/\\](index|lib[/\\]\w+)\.js$/.test(path)) delete require.cache[path];
  return require(flavour);
}

/** A login on easyrtc takes about 40 turns of the event loop. */
export async function idle() {
  for (let turns = 0; turns < 80; turns++) await turn();
}

/**
 * `setUp` gets EasyRTC's events, to set the application's listeners: before the tweaks, or after if `isLate`.
 * `tweak` is written as for `--tweak`.
 */
export async function startStage({ generation = 4, tweak = 'stock', setUp, isLate, ioOptions, rtcOptions }) {
  const { flavour, socketIo, client } = GENERATIONS[generation];
  const easyrtc = freshEasyrtc(flavour);
  const app = express();
  const http = createServer(app);
  const io = require(socketIo)(http, { ...ioOptions, serveClient: false });
  const streams = new Set();
  http.on('connection', (stream) => streams.add(stream));
  io.on('connection', (socket) => socket.on('sync', (reply) => idle().then(() => reply())));

  easyrtc.setOption('logLevel', 'none');
  if (!isLate) setUp?.(easyrtc.events);
  const parts = parseTweak(tweak);
  for (const { name, options } of parts)
    require(`signalbench/tweaks/${name}`).default({ easyrtc, io, options });
  if (isLate) setUp?.(easyrtc.events);
  const quiet = {
    appIceServers: [],
    ...(flavour === 'easyrtc' && { updateCheckEnable: false }),
    ...rtcOptions,
  };
  const rtc = await new Promise((resolve) => easyrtc.listen(app, io, quiet, (_, pub) => resolve(pub)));
  await once(http.listen(0, '127.0.0.1'), 'listening');

  const url = `http://127.0.0.1:${http.address().port}`;
  const peers = [];
  const stage = {
    url,
    app,
    io,
    rtc,
    async connect(name, options) {
      const socket = require(client)(url, {
        transports: ['websocket'],
        forceNew: true,
        reconnection: false,
        ...options,
      });
      const peer = new Peer(socket, name);
      peers.push(peer);
      await new Promise((resolve, reject) => socket.on('connect', resolve).on('connect_error', reject));
      return peer;
    },
    async logIn(name, rooms = ['a'], options) {
      const peer = await stage.connect(name, options);
      await peer.logIn(rooms);
      return peer;
    },
    /** Waits until every client has all that the server has for it. */
    async settle() {
      const syncAll = () => Promise.all(peers.map((peer) => peer.sync()));
      await syncAll();
      await sleep(describeTweaks(parts).delayMs + 1);
      await syncAll();
    },
    async close() {
      for (const { socket } of peers) socket.close();
      for (const stream of streams) stream.destroy();
      await new Promise((resolve) => http.close(resolve));
    },
  };
  return stage;
}

/** A stage that lasts until the test ends. */
export async function stageFor(t, options) {
  const stage = await startStage(options);
  t.after(stage.close);
  return stage;
}

/** What a browser makes of what it is sent. */
export class View {
  rosters = new Map();
  /** Messages and offers, each with whether its sender had been announced. */
  heard = [];
  /** How many calls it ended because the caller was in none of its rooms. */
  hangUps = 0;
  #callers = new Set();

  knows(id) {
    return [...this.rosters.values()].some((roster) => roster.has(id));
  }

  take({ msgType, msgData, senderEasyrtcid, targetRoom }) {
    if (!senderEasyrtcid) return this.#apply(structuredClone(msgData?.roomData ?? {}));
    const isKnown = this.knows(senderEasyrtcid);
    this.heard.push({ msgType, msgData, targetRoom, isKnown });
    if (msgType === 'offer' && isKnown) this.#callers.add(senderEasyrtcid);
  }

  #apply(roomData) {
    for (const [name, { roomStatus, clientList, clientListDelta, field }] of Object.entries(roomData)) {
      if (roomStatus === 'leave') {
        this.rosters.delete(name);
        for (const id of this.#callers) if (!this.knows(id)) this.#callers.delete(id);
        continue;
      }
      const roster = clientList ? new Map(Object.entries(clientList)) : (this.rosters.get(name) ?? new Map());
      if (clientList || roster.size > 0 || clientListDelta?.updateClient) this.rosters.set(name, roster);
      for (const [id, entry] of Object.entries(clientListDelta?.updateClient ?? {})) {
        if (!roster.has(id)) roster.set(id, entry);
        for (const key of ['apiField', 'presence']) if (key in entry) roster.get(id)[key] = entry[key];
      }
      for (const id of Object.keys(clientListDelta?.removeClient ?? {})) roster.delete(id);
      if (field) this.heard.push({ targetRoom: name, field });
      for (const id of this.#callers) if (!this.knows(id) && this.#callers.delete(id)) this.hangUps++;
    }
  }

  /** The usernames in each room. */
  get names() {
    const namesIn = (roster) => [...roster.values()].map(({ username }) => username).sort();
    return Object.fromEntries([...this.rosters].map(([room, roster]) => [room, namesIn(roster)]));
  }
}

const named = (rooms) => Object.fromEntries(rooms.map((roomName) => [roomName, { roomName }]));

export class Peer {
  view = new View();
  /** Every push, in order. */
  pushes = [];
  onMessage = () => {};

  constructor(socket, name) {
    Object.assign(this, { socket, name });
    for (const event of ['easyrtcCmd', 'easyrtcMsg']) {
      socket.on(event, (message, acknowledge) => {
        // As in a browser, this throws if the server put anything else where the callback goes.
        if (acknowledge) acknowledge({ msgType: 'ack' });
        this.pushes.push(message);
        this.#take(message);
      });
    }
  }

  #take(message) {
    this.view.take(message);
    this.onMessage(message);
  }

  /** A browser reads rosters out of the replies to a login, a join and a leave only. */
  ask(event, message) {
    return new Promise((resolve) =>
      this.socket.emit(event, message, (reply) => {
        if (reply.msgType === 'token') this.id = reply.msgData.easyrtcid;
        if (['authenticate', 'roomJoin', 'roomLeave'].includes(message.msgType)) this.#take(reply);
        resolve(reply);
      }),
    );
  }

  async logIn(rooms) {
    const msgData = {
      apiVersion: '1',
      username: this.name,
      roomJoin: Array.isArray(rooms) ? named(rooms) : rooms,
    };
    return (this.token = await this.ask('easyrtcAuth', { msgType: 'authenticate', msgData }));
  }

  command = (msgType, value) => this.ask('easyrtcCmd', { msgType, msgData: { [msgType]: value } });
  join = (room) => this.command('roomJoin', named([room]));
  leave = (room) => this.command('roomLeave', named([room]));
  setStatus = (status) => this.command('setPresence', { status });
  setField = (roomName, fieldValue) =>
    this.command('setRoomApiField', {
      roomName,
      field: fieldValue ? { f: { fieldName: 'f', fieldValue } } : {},
    });
  say = (msgData, to) => this.ask('easyrtcMsg', { msgType: 'chat', msgData, ...to });
  offer = (sdp, { id }) =>
    this.ask('easyrtcCmd', { msgType: 'offer', msgData: { sdp }, targetEasyrtcid: id });

  /** Resolves once the server has dealt with all that this client sent, or has disconnected it. */
  sync() {
    return new Promise((resolve) => {
      if (!this.socket.connected) return resolve();
      const end = () => resolve(void this.socket.off('disconnect', end));
      this.socket.on('disconnect', end).emit('sync', end);
    });
  }
}
