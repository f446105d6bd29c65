/** A WebRTC mesh. A newcomer calls each member by the id that the server gave it. */
import { randomBytes } from 'node:crypto';
import { WebSocketServer } from 'ws';
import { createApp, page } from './serve.js';

const SCRIPT = `
const socket = new WebSocket('ws://' + location.host + '/signal');
const send = (message) => socket.send(JSON.stringify(message));
const peers = new Map();
let me;
function peerOf(to) {
  if (peers.has(to)) return peers.get(to);
  const peer = new RTCPeerConnection({ iceServers: [] });
  peer.onicecandidate = ({ candidate }) => candidate && send({ op: 'signal', from: me, to, data: { candidate } });
  peer.createDataChannel('chat', { negotiated: true, id: 0 });
  return peers.set(to, peer).get(to);
}
async function describe(to) {
  await peerOf(to).setLocalDescription();
  send({ op: 'signal', from: me, to, data: peerOf(to).localDescription });
}
socket.onmessage = async (event) => {
  const { op, id, members, from, data } = JSON.parse(event.data);
  if (op === 'hello') (me = id), send({ op: 'join', room: location.hash.slice(1) });
  if (op === 'members') (window.isIn = true), members.forEach(({ id }) => describe(id));
  if (op !== 'signal') return;
  if (data.candidate) return peerOf(from).addIceCandidate(data.candidate).catch(() => {});
  await peerOf(from).setRemoteDescription(data);
  if (data.type === 'offer') describe(from);
};
window.act = () => {};`;

export function start(behaviour) {
  const { app, server, books, roomOf, relay } = createApp(behaviour);
  books.calls = { offer: new Set(), answer: new Set() };
  app.get('/', (_, response) => response.send(page('', SCRIPT)));
  new WebSocketServer({ server, path: '/signal' }).on('connection', (socket) => {
    const id = randomBytes(8).toString('hex');
    const send = (to, message) => to.send(JSON.stringify(message));
    let room;
    send(socket, { op: 'hello', id });
    socket.on('message', (text) => {
      const { op, room: name, from, to, data } = JSON.parse(text);
      if (op === 'join') {
        room = roomOf(name);
        send(socket, { op: 'members', members: [...room.members.keys()].map((id) => ({ id })) });
        for (const other of room.members.values()) send(other, { op: 'came', id });
        room.names.add(id);
        return void room.members.set(id, socket);
      }
      if (
        from !== id ||
        to === id ||
        !room.names.has(to) ||
        !/^(v=0\r\n(\w=.*\r\n)+$|candidate:)/.test(data.sdp ?? data.candidate.candidate)
      )
        return void books.invalid++;
      if (/^room/.test([...books.rooms].find(([, each]) => each === room)[0]))
        books.calls[data.type]?.add([from, to].sort().join());
      if (room.members.has(to)) relay(room, () => send(room.members.get(to), { op: 'signal', from, data }));
    });
    socket.on('close', () => room?.members.delete(id));
  });
  return { server, books };
}

export const enter = (window, url) => window.goto(`${url}/#standup`);
