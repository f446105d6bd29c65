/** y-webrtc's signaling server. It knows topics and no ids, so everything reaches the whole room, the sender too. */

/** @typedef {Required<import('../../public.js').Protocol>} Protocol */

const HEAD =
  /^\{"type":"publish","topic":"[^"\\]*","data":\{(?:"to":"(?<to>[^"\\]*)"|"type":"(?<kind>[^"\\]*)","from":"(?<from>[^"\\]*)"(?:,"data":\{"stamp":"(?<stamp>[^"\\]*)")?)/;

export const title = 'y-webrtc';
export const transport = 'websocket';
/** @type {Protocol['heartbeat']} */
export const heartbeat = {
  everyMs: 15_000,
  silenceMs: 30_000,
  send: (connection) => connection.send({ type: 'ping' }),
};
export const advice =
  "y-webrtc's server encodes each message anew for everyone in the room, even a signal for one peer. Use smaller rooms or a lower maxConns, or change the server to encode once and to send a signal only to its receiver.";

/** @type {Protocol['join']} */
export async function join(connection, topic) {
  connection.send({ type: 'subscribe', topics: [topic] });
  connection.send({ type: 'publish', topic, data: { type: 'announce', from: connection.id } });
  // The server confirms nothing, so the echo of the announcement stands in.
  const echo = await connection.waitFor(
    ({ data }) => data?.type === 'announce' && data.from === connection.id,
  );
  return { size: echo.clients };
}

/** @type {Protocol['broadcast']} */
export function broadcast(connection, kind, data) {
  connection.send({
    type: 'publish',
    topic: connection.room,
    data: { type: kind, from: connection.id, data },
  });
}

/** @type {Protocol['sendTo']} */
export function sendTo(connection, to, kind, data) {
  // A browser hangs up over the peer connection, and tells the server nothing.
  if (kind === 'hangup') return;
  const { id: from, room: topic, state } = connection;
  const signal =
    kind === 'candidate'
      ? { type: kind, candidate: { candidate: data.candidate, sdpMLineIndex: data.label, sdpMid: data.id } }
      : (kind === 'offer' || kind === 'answer') && { type: kind, sdp: data.sdp };
  state.token ??= Date.now() + Math.random();
  const rest = signal ? { type: 'signal', token: state.token, signal } : { type: kind, data };
  connection.send({ type: 'publish', topic, data: { to, from, ...rest } });
}

/** @type {Protocol['receive']} */
export function receive(connection, { type, data: published }) {
  if (type !== 'publish' || !published) return;
  const { type: kind, from, to, signal, data } = published;
  if (kind === 'announce') return connection.updateRoom();
  if (kind !== 'signal') return connection.deliver({ kind, data, from, to });
  const { candidate, sdpMid: id, sdpMLineIndex: label } = signal?.candidate ?? {};
  const read = signal?.type === 'candidate' ? { type: 'candidate', label, id, candidate } : signal;
  connection.deliver({ kind: signal?.type, data: read, from, to });
}

/** @type {Protocol['skim']} */
export function skim(head) {
  const seen = HEAD.exec(head)?.groups;
  return seen?.kind === 'announce' ? 'roomUpdate' : seen?.kind === 'signal' ? undefined : seen;
}
