// This protocol speaks to the servers that are built on base-socket-io.js.
export const transport = 'socket.io';
export const has = ['acks', 'roster'];

export async function login(connection) {
  connection.id = await connection.request('hello');
}

export const join = async (connection, room) => ({ others: await connection.request('join', room) });

export const broadcast = (connection, kind, data) => connection.request('say', { kind, data });

export const sendTo = (connection, to, kind, data) => connection.request('say', { to, kind, data });

export function receive(connection, message, event) {
  if (event === 'say') connection.deliver(message);
  if (event === 'members') connection.updateRoom({ all: message.ids });
  if (event === 'came') connection.updateRoom({ added: [message.id] });
  if (event === 'went') connection.updateRoom({ removed: [message.id] });
}
