/** @typedef {Required<import('signalbench').Protocol>} Protocol */

export const transport = 'socket.io';
export const has = ['acks'];

/** @type {Protocol['join']} */
export const join = async (connection, room) => ({ others: await connection.request('enter', room) });

/** @type {Protocol['broadcast']} */
export const broadcast = (connection, kind, data) =>
  connection.request('signal', connection.room, { kind, data });

/** @type {Protocol['sendTo']} */
export const sendTo = (connection, id, kind, data) => connection.request('signal', id, { kind, data });

/** @type {Protocol['receive']} */
export function receive(connection, message, event) {
  if (event === 'signal') connection.deliver(message);
}
