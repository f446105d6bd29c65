export const transport = 'websocket';
export const has = ['acks'];

export async function login(connection) {
  connection.state.sent = 0;
  connection.send({ type: 'hello' });
  connection.id = (await connection.waitFor(({ type }) => type === 'welcome')).id;
}

export async function join(connection, room) {
  connection.send({ type: 'join', room });
  const { members } = await connection.waitFor(({ type }) => type === 'joined');
  return { others: members.filter((id) => id !== connection.id) };
}

export function broadcast(connection, kind, data) {
  const ref = ++connection.state.sent;
  const acked = connection.waitFor((message) => message.type === 'ack' && message.ref === ref);
  connection.send({ type: 'post', ref, kind, data });
  return acked;
}

export function receive(connection, message) {
  if (message.type === 'post') connection.deliver(message);
}
