/** EasyRTC. The clients are loaded on demand, since the coordinator reads only the traits. */
export { traits } from './traits.js';

export const packages = [
  'open-easyrtc',
  'easyrtc',
  'socket.io',
  'socket.io-v2',
  'socket.io-client',
  'socket.io-client-v2',
];

/** @type {import('../protocol.js').Protocol['probe']} */
export async function probe(config, spec, login) {
  const [{ probeSocketIo }, { EasyrtcClient }] = await Promise.all([
    import('../socket-io/probe.js'),
    import('./client.js'),
  ]);
  const { dialect, notices } = await probeSocketIo(config, { ...spec, login, Client: EasyrtcClient });
  // The original easyrtc, on Socket.IO 1 or 2, refuses logins that race to create an application. The probe's
  // login or the bundled server itself has usually created it.
  const firstGoesAlone = spec.isAnonymous && !spec.bundledSocketIo && dialect.socketIo < 3;
  return { dialect, notices, firstGoesAlone };
}

/** @type {import('../protocol.js').Protocol['loadClient']} */
export async function loadClient({ socketIo }) {
  if (socketIo) (await import('../socket-io/socket.js')).libraryFor(socketIo);
  return (await import('./client.js')).EasyrtcClient;
}
