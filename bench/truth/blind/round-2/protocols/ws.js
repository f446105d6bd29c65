// This protocol speaks to the servers that are built on base-ws.js.
export const transport = 'websocket';
export const has = ['roster'];

export async function login(connection) {
  connection.send({ op: 'hello' });
  connection.id = (await connection.waitFor(({ op }) => op === 'welcome')).id;
}

export async function join(connection, room) {
  connection.send({ op: 'join', room });
  return { others: (await connection.waitFor(({ op }) => op === 'members')).ids };
}

export const broadcast = (connection, kind, data) => connection.send({ op: 'say', kind, data });

export const sendTo = (connection, to, kind, data) => connection.send({ op: 'say', to, kind, data });

export function receive(connection, message) {
  if (message.op === 'say') connection.deliver(message);
  if (message.op === 'members') connection.updateRoom({ all: message.ids });
  if (message.op === 'came') connection.updateRoom({ added: [message.id] });
  if (message.op === 'went') connection.updateRoom({ removed: [message.id] });
}
