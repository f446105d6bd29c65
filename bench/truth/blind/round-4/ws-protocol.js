export const transport = 'websocket';
export const has = ['roster'];

export async function login(connection) {
  connection.send({ type: 'hello' });
  connection.id = (await connection.waitFor(({ type }) => type === 'welcome')).id;
}

export async function join(connection, room) {
  connection.send({ type: 'join', room });
  const { ids } = await connection.waitFor(({ type }) => type === 'joined');
  return { others: ids.filter((id) => id !== connection.id) };
}

export const broadcast = (connection, kind, data) => connection.send({ type: 'post', kind, data });
export const sendTo = (connection, to, kind, data) => connection.send({ type: 'post', to, kind, data });

export function receive(connection, message) {
  const { type, from, to, kind, data } = message;
  if (type === 'post') connection.deliver({ from, to, kind, data });
  if (type === 'joined') connection.updateRoom({ all: message.ids });
  if (type === 'peer-joined') connection.updateRoom({ added: [message.id] });
  if (type === 'peer-left') connection.updateRoom({ removed: [message.id] });
  if (type === 'error') connection.fail('REFUSED', message.reason);
}
