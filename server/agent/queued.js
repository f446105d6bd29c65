/** The bytes that wait in the server for its clients. What the kernel has taken is not among them. */

/** @type {symbol | undefined} under which `ws` keeps its WebSocket on a socket */
let webSocketKey;

/** @param {any} socket a plain or a TLS one */
export function queuedInSocket(socket) {
  if (!webSocketKey || !socket[webSocketKey]) {
    const keys = Object.getOwnPropertySymbols(socket);
    webSocketKey = keys.find(({ description }) => description === 'websocket') ?? webSocketKey;
  }
  // That of `ws` adds what waits to be compressed.
  return (webSocketKey && socket[webSocketKey]?.bufferedAmount) || socket.writableLength || 0;
}

/**
 * Engine.IO hands a socket one batch at a time, so nearly all of a slow reader's backlog stays with it.
 * @param {any[]} sockets Socket.IO's, of which several may share a connection
 */
export function queuedInEngine(sockets) {
  let bytes = 0;
  for (const connection of new Set(sockets.map(({ conn }) => conn)))
    for (const { data } of connection?.writeBuffer ?? []) bytes += data?.byteLength ?? data?.length ?? 0;
  return bytes;
}
