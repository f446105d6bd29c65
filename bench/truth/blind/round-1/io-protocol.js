// The protocol of the servers that are built on io-base.js.
export const transport = 'socket.io';
export const has = ['acks', 'roster'];

export async function login(connection) {
  connection.id = await connection.request('login', 'guest');
}

export const join = async (connection, room) => ({
  others: await connection.request('enter', room ?? 'lobby'),
});
export const broadcast = (connection, kind, data) => connection.request('signal', { kind, data });
export const sendTo = (connection, to, kind, data) => connection.request('signal', { to, kind, data });

export function receive(connection, message, event) {
  if (event === 'signal') connection.deliver(message);
  if (event === 'members') connection.updateRoom({ all: message });
  if (event === 'came') connection.updateRoom({ added: [message] });
  if (event === 'went') connection.updateRoom({ removed: [message] });
}
