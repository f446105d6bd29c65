import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, background, freePort, tempFile } from './harness.js';

const SERVER = join(ROOT, 'test/support/room-server.js');
const ON_WEBSOCKET = join(ROOT, 'docs/examples/websocket-protocol.js');
const ON_SOCKET_IO = tempFile(
  'rooms.mjs',
  `import * as plain from '${pathToFileURL(ON_WEBSOCKET)}';
  const wrap = (step) => (connection, ...args) =>
    step(new Proxy({}, {
      get: (_, key) => key === 'send' ? (message) => connection.send('message', message)
        : connection[key]?.bind?.(connection) ?? connection[key],
      set: (_, key, value) => Reflect.set(connection, key, value),
    }), ...args);
  export const transport = 'socket.io';
  export const { has, receive } = plain;
  export const [login, join, broadcast, sendTo] = ['login', 'join', 'broadcast', 'sendTo'].map((name) => wrap(plain[name]));`,
);

const WITH_ACKS = tempFile(
  'acks.mjs',
  `export * from '${pathToFileURL(ON_SOCKET_IO)}';
  export const has = ['acks'];
  export const broadcast = (connection, kind, data) => connection.request('message', { op: 'say', kind, data });
  export const sendTo = (connection, to, kind, data) => connection.request('message', { op: 'say', to, kind, data });`,
);

const protocolFor = ({ socketIo, acks }) => (acks ? WITH_ACKS : socketIo ? ON_SOCKET_IO : ON_WEBSOCKET);

/** The options of a run that starts room-server.js itself. */
export const roomCommand = (behaviour = {}) => ({
  protocol: protocolFor(behaviour),
  serverCmd: `node ${SERVER} '${JSON.stringify(behaviour)}'`,
});

/** Starts room-server.js, and gives the options of a run against it. */
export async function roomServer(t, behaviour = {}) {
  const PORT = await freePort();
  const { pid } = await background(t, [process.execPath, SERVER, JSON.stringify(behaviour)], /port \d+\./, {
    env: { PORT },
  });
  return { pid, protocol: protocolFor(behaviour), url: `http://127.0.0.1:${PORT}` };
}
