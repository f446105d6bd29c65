export const transport = 'socket.io';
export const has = ['acks'];

export const join = async (connection, room) => ({ others: await connection.request('room:join', room) });
export const broadcast = (connection, kind, data) => connection.request('post', { kind, data });
export const sendTo = (connection, to, kind, data) => connection.request('post', { to, kind, data });

export function receive(connection, message, event) {
  if (event === 'post')
    connection.deliver({ from: message.from, to: message.to, kind: message.kind, data: message.data });
}
