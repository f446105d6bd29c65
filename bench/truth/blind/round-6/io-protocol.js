// Socket.IO rooms: 'room:join' and 'room:send' are acknowledged, and 'room:message' is pushed.
export const transport = 'socket.io';
export const has = ['acks'];

export async function join(connection, room) {
  const { members } = await connection.request('room:join', room);
  return { others: members };
}

export const broadcast = (connection, kind, data) => connection.request('room:send', { kind, data });
export const sendTo = (connection, to, kind, data) => connection.request('room:send', { to, kind, data });

export function receive(connection, message, event) {
  if (event === 'room:message') connection.deliver(message);
}
