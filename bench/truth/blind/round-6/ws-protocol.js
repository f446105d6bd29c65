// JSON on a plain WebSocket, with a login and a roster. A 'bundle' carries several messages.
export const transport = 'websocket';
export const has = ['roster'];

export async function login(connection) {
  connection.send({ type: 'hello' });
  connection.id = (await connection.waitFor(({ type }) => type === 'welcome')).id;
}

export async function join(connection, room) {
  connection.send({ type: 'join', room });
  const { peers } = await connection.waitFor(({ type }) => type === 'joined');
  return { others: peers.filter((id) => id !== connection.id) };
}

export const broadcast = (connection, kind, data) => connection.send({ type: 'post', kind, data });
export const sendTo = (connection, to, kind, data) => connection.send({ type: 'post', to, kind, data });

export function receive(connection, message) {
  if (message.type === 'post') connection.deliver(message);
  if (message.type === 'bundle') for (const post of message.posts) connection.deliver(post);
  if (message.type === 'joined') connection.updateRoom({ all: message.peers });
  if (message.type === 'peer-joined') connection.updateRoom({ added: [message.id] });
  if (message.type === 'peer-left') connection.updateRoom({ removed: [message.id] });
}
