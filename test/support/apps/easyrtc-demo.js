/** EasyRTC's own instant messaging demo, as open-easyrtc serves it. */
import easyrtc from 'open-easyrtc';
import { Server } from 'socket.io';
import { createApp } from './serve.js';

export async function start() {
  const { app, server, books, roomOf, relay } = createApp();
  const rooms = new Map();
  easyrtc.events.on('roomJoin', (connection, name, ...rest) => {
    rooms.set(connection.getEasyrtcid(), roomOf(name));
    roomOf(name).names.add(connection.getEasyrtcid());
    easyrtc.events.defaultListeners.roomJoin(connection, name, ...rest);
  });
  easyrtc.events.on('easyrtcMsg', (connection, message, ...rest) => {
    const room = rooms.get(connection.getEasyrtcid());
    if (!room.names.has(message.targetEasyrtcid) || typeof message.msgData !== 'string') books.invalid++;
    relay(room, () => easyrtc.events.defaultListeners.easyrtcMsg(connection, message, ...rest));
  });
  const options = { logLevel: 'none', appIceServers: [], demosEnable: true };
  await new Promise((resolve) => easyrtc.listen(app, new Server(server), options, resolve));
  return { server, books };
}

export async function enter(window, url) {
  await window.goto(`${url}/demos/demo_instant_messaging.html`);
  await window.waitForFunction("document.getElementById('iam').textContent.startsWith('I am')");
  await window.evaluate(`window.isIn = true; window.act = () => {
    document.getElementById('sendMessageText').value = 'How are you today?';
    document.querySelector('#otherClients button').click();
  }; 0`);
}
