/** What rooms.js speaks. */
/** @typedef {Required<import('../../lib/public.js').Protocol>} Protocol */

export const transport = 'socket.io';
export const has = ['acks'];
/** @type {Protocol['join']} */
export const join = async (connection, room) => ({ others: await connection.request('enter', room) });
/** @type {Protocol['broadcast']} */
export const broadcast = (connection, kind, data) =>
  connection.request('signal', connection.room, { kind, data });
/** @type {Protocol['receive']} */
export const receive = (connection, message, event) =>
  void (event === 'signal' && connection.deliver(message));
