export const transport = 'socket.io';
export const has = ['acks'];

export async function join(connection, room) {
  const { members } = await connection.request('join', room);
  return { others: members.filter((id) => id !== connection.id) };
}

export const broadcast = (connection, kind, data) => connection.request('post', { kind, data });

export function receive(connection, message, event) {
  if (event === 'post') connection.deliver(message);
}
