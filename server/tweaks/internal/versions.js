/** Finds the insides of EasyRTC and ws, and refuses the versions whose insides the tweaks were not written for. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const LATEST_SOCKET_IO = 4;
const SERVED = 'easyrtc 1.1 and open-easyrtc 2.0 with Socket.IO 1 or 2, and open-easyrtc 2.1 with 3 or 4';
const WS = { versions: /^(7\.[45]|8\.\d+)\./, named: 'ws 7.4 to 8, as under Socket.IO 2.4 to 4' };
/** Socket.IO loads ws even when one of these carries its clients. */
const OTHER_ENGINE = /[/\\](uWebSockets\.js|uws|eiows)[/\\](?:dist[/\\])?(?:uws|eiows)\.c?js$/;

/** @typedef {{ version: string, WebSocket: any }} WsCopy */

/**
 * The package hands out its public object only once it listens, so this looks among the loaded modules.
 * @param {any} easyrtc
 */
export function findEasyrtc(easyrtc) {
  if (!easyrtc?.events?._eventListener)
    throw new Error('pass it { easyrtc, io }, where easyrtc is the easyrtc or open-easyrtc module');
  const found = Object.entries(createRequire(import.meta.url).cache).find(
    ([path, loaded]) => path.endsWith('easyrtc_public_obj.js') && loaded?.exports.events === easyrtc.events,
  );
  if (!found) throw new Error('EasyRTC must be loaded from its own files; leave it out of your bundle');
  const pub = found[1]?.exports;
  if (!/^(1\.1|2\.[01])\./.test(pub.getVersion()))
    throw new Error(`it cannot serve EasyRTC ${pub.getVersion()}. It serves ${SERVED}`);
  return { pub, async: createRequire(found[0])('async') };
}

/**
 * @param {any} pub
 * @param {any} io
 */
export function checkSocketIo(pub, io) {
  const namespace = io.adapter && io.server ? io : io.sockets;
  if (!namespace?.adapter)
    throw new Error(
      `it cannot serve ${io.version ? `Socket.IO ${io.version}` : 'this io'}. It serves ${SERVED}`,
    );
  const release = findSocketIoVersion(namespace.server);
  if (!release)
    throw new Error(
      `it cannot tell which Socket.IO this is; leave that out of your bundle. It serves ${SERVED}`,
    );
  if (parseInt(release) > LATEST_SOCKET_IO)
    throw new Error(`it cannot serve Socket.IO ${release}. It serves ${SERVED}`);
  const isRecent = namespace.sockets instanceof Map;
  const version = pub.getVersion();
  if (isRecent !== version.startsWith('2.1.')) {
    const pair = `EasyRTC ${version} with Socket.IO ${isRecent ? '3 or later' : '1 or 2'}`;
    throw new Error(`it cannot serve ${pair}, where no login succeeds. Use Socket.IO ${isRecent ? 2 : 4}`);
  }
}

/**
 * A server does not know its version, so this looks among the loaded modules for the package that made it.
 * @param {object} server
 * @returns {string | undefined}
 */
function findSocketIoVersion(server) {
  for (const [path, loaded] of Object.entries(createRequire(import.meta.url).cache)) {
    const made = /[/\\](lib|dist)[/\\]index\.c?js$/.test(path) && loaded?.exports;
    if (typeof made !== 'function') continue;
    if (!Object.prototype.isPrototypeOf.call((made.Server ?? made).prototype ?? {}, server)) continue;
    // The application may export a subclass from a file of the same name.
    const { name, version } = manifestIn(join(path, '../..'));
    if (name === 'socket.io') return version;
  }
  return undefined;
}

/** @param {string} folder */
function manifestIn(folder) {
  const path = join(folder, 'package.json');
  return existsSync(path) ? createRequire(path)(path) : {};
}

/**
 * A server may keep its ws to itself, as PeerJS does, so this looks among the loaded modules for every copy.
 * @returns {{ served: any[], others: WsCopy[] }} the WebSocket prototypes of those that are served, and the rest
 */
export function findWs() {
  const modules = Object.entries(createRequire(import.meta.url).cache);
  const engine = modules.map(([path]) => OTHER_ENGINE.exec(path)?.[1]).find(Boolean);
  if (engine) throw new Error(`it cannot serve ${engine}. It serves ${WS.named}`);

  const copies = modules.flatMap(([path, loaded]) => {
    const WebSocket = loaded?.exports;
    if (!/[/\\]lib[/\\]websocket\.js$/i.test(path) || typeof WebSocket !== 'function') return [];
    const { name, version } = manifestIn(join(path, '../..'));
    return name === 'ws' ? [{ version, WebSocket }] : [];
  });
  const others = copies.filter(({ version }) => !WS.versions.test(version));
  const served = copies.filter((copy) => !others.includes(copy)).map(({ WebSocket }) => WebSocket.prototype);
  if (served.length > 0) return { served, others };
  if (others.length > 0) throw new Error(`it cannot serve ws ${others[0].version}. It serves ${WS.named}`);
  throw new Error(
    `it finds no ws; call it after the server is created, and leave ws out of your bundle. It serves ${WS.named}`,
  );
}
