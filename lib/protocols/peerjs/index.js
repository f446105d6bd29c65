/** PeerJS's server, the `peer` package. It has no rooms, and relays a call's signals from one id to another. */
import { randomUUID } from 'node:crypto';

/** @typedef {Required<import('../../public.js').Protocol>} Protocol */

const CLIENT_VERSION = '1.5.5';
const REFUSALS = new Map([
  ['Server has reached its concurrent user limit', 'CONCURRENT_LIMIT'],
  ['Invalid key provided', 'INVALID_KEY'],
  ['ID is taken', 'ID_TAKEN'],
]);

export const title = 'PeerJS';
export const transport = 'websocket';
export const path = '/peerjs';
/** @type {Protocol['heartbeat']} */
export const heartbeat = { everyMs: 5000, send: (connection) => connection.send({ type: 'HEARTBEAT' }) };
export const advice =
  'PeerJS keeps its ids in one process and has no rooms, so send fewer signals, or give groups that never call each other a server each.';
/** @type {Protocol['hints']} */
export const hints = [
  {
    codes: ['CONCURRENT_LIMIT'],
    side: 'server',
    hint: 'The server holds as many clients as its concurrent_limit allows, which is 5,000 unless it is set. Raise that.',
  },
  { codes: ['INVALID_KEY'], side: 'setup', hint: "Give the server's key with --query key=KEY." },
  { codes: ['ID_TAKEN'], side: 'setup', hint: 'Give each row of --users a query.id that nobody else uses.' },
  {
    codes: ['SERVER_DISCONNECT'],
    side: 'server',
    hint: 'PeerJS does that when it has read no heartbeat for its alive_timeout. Clients send one every 5 s, so set it well above that. If it is, the server was stalled for that long, or your own code closed the socket.',
  },
];

const randomToken = () => Math.random().toString(36).slice(2);

/** @type {Protocol['query']} each visit has a new id, since the server may still hold the last one */
export function query(connection, given) {
  connection.id = connection.identity.query?.id ?? randomUUID();
  connection.state.calls = new Map();
  return { key: 'peerjs', token: randomToken(), version: CLIENT_VERSION, ...given, id: connection.id };
}

/** @type {Protocol['login']} */
export const login = (connection) => connection.waitFor(({ type }) => type === 'OPEN');

/** @type {Protocol['sendTo']} */
export function sendTo(connection, dst, kind, data) {
  const { calls } = connection.state;
  // A browser hangs up over the peer connection, and tells the server nothing.
  if (kind === 'hangup') return;
  if (kind === 'offer') calls.set(dst, { type: 'data', connectionId: `dc_${randomToken()}` });
  const { type = 'data', connectionId } = calls.get(dst) ?? {};
  if (kind === 'offer') {
    const payload = {
      sdp: data,
      type,
      connectionId,
      label: connectionId,
      reliable: false,
      serialization: 'binary',
    };
    connection.send({ type: 'OFFER', payload, dst });
  } else if (kind === 'answer') {
    connection.send({ type: 'ANSWER', payload: { sdp: data, type, connectionId }, dst });
  } else if (kind === 'candidate') {
    const candidate = { candidate: data.candidate, sdpMid: data.id, sdpMLineIndex: data.label };
    connection.send({ type: 'CANDIDATE', payload: { candidate, type, connectionId }, dst });
  } else {
    // The server drops any type of its own that it does not know, but it does not look at the payload.
    connection.send({ type: 'CANDIDATE', payload: { kind, data }, dst });
  }
}

/** @type {Protocol['receive']} */
export function receive(connection, { type, src: from, payload }) {
  const to = connection.id;
  if (type === 'OFFER') {
    connection.state.calls.set(from, { type: payload?.type, connectionId: payload?.connectionId });
    connection.deliver({ kind: 'offer', data: payload?.sdp, from, to });
  } else if (type === 'ANSWER') {
    connection.deliver({ kind: 'answer', data: payload?.sdp, from, to });
  } else if (type === 'CANDIDATE' && payload?.candidate) {
    const { candidate, sdpMid: id, sdpMLineIndex: label } = payload.candidate;
    connection.deliver({ kind: 'candidate', data: { type: 'candidate', label, id, candidate }, from, to });
  } else if (type === 'CANDIDATE') {
    connection.deliver({ kind: payload?.kind, data: payload?.data, from, to });
  } else if (type === 'EXPIRE') {
    connection.note(
      'PeerJS dropped messages after its expire_timeout, because their receiver was not on that server. Either the receiver had gone, or the clients are spread over processes that do not share their ids.',
    );
  } else if (type === 'ERROR' || type === 'ID-TAKEN') {
    connection.fail(REFUSALS.get(payload?.msg) ?? 'REFUSED', payload?.msg);
  }
}
