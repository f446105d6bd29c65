// This protocol speaks to the servers that are built on io-base.js.
export const transport = 'socket.io';
export const has = ['acks'];

export const join = async (connection, room) => ({ others: await connection.request('enter', room) });

export const broadcast = (connection, kind, data) => connection.request('say', { kind, data });

export function receive(connection, message, event) {
  if (event === 'said') connection.deliver(message);
}
