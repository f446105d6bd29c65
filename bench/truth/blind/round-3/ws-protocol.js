// This protocol speaks to the servers that are built on ws-base.js.
export const transport = 'websocket';

export async function login(connection) {
  connection.send({ op: 'hello' });
  connection.id = (await connection.waitFor(({ op }) => op === 'welcome')).id;
}

export async function join(connection, room) {
  connection.send({ op: 'join', room });
  return { others: (await connection.waitFor(({ op }) => op === 'members')).ids };
}

export const broadcast = (connection, kind, data) => connection.send({ op: 'say', kind, data });

export function receive(connection, message) {
  if (message.op === 'say') connection.deliver(message);
}
