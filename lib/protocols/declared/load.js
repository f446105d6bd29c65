/** Makes a protocol for the engine out of a module that only declares its messages, as a user's own does. */
import { pathToFileURL } from 'node:url';

/** @typedef {import('../protocol.js').Protocol} Protocol */

/**
 * @param {{ path: string }} file
 * @returns {Promise<Pick<Protocol, 'probe' | 'loadClient'>>}
 */
export async function loadProtocol({ path }) {
  const module = await import(pathToFileURL(path).href);
  if (module.loadClient) return module;

  if (module.transport === 'websocket') {
    const [{ overWebSocket }, { probeWebSocket }] = await Promise.all([
      import('./over-websocket.js'),
      import('../websocket/probe.js'),
    ]);
    const Client = overWebSocket(module, path);
    const ending = typeof module.path === 'function' ? null : (module.path ?? '');
    return {
      probe: async (config, spec, login) => ({
        ...(await probeWebSocket(config, { ...spec, login, Client, ending })),
        firstGoesAlone: false,
      }),
      loadClient: async () => Client,
    };
  }

  const [{ overSocketIo }, { probeSocketIo }, { libraryFor }] = await Promise.all([
    import('./over-socket-io.js'),
    import('../socket-io/probe.js'),
    import('../socket-io/socket.js'),
  ]);
  const Client = overSocketIo(module, path);
  return {
    probe: async (config, spec, login) => ({
      ...(await probeSocketIo(config, { ...spec, login, Client })),
      firstGoesAlone: false,
    }),
    async loadClient({ socketIo }) {
      if (socketIo) libraryFor(socketIo);
      return Client;
    },
  };
}
