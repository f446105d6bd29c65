/** @typedef {Required<import('signalbench').Protocol>} Protocol */

export const transport = 'websocket';
export const has = ['roster'];

/** @type {Protocol['login']} */
export async function login(connection) {
  connection.send({ op: 'hello', token: connection.identity.credential?.token });
  connection.id = (await connection.waitFor(({ op }) => op === 'welcome')).id;
}

/** @type {Protocol['join']} */
export async function join(connection, room) {
  connection.send({ op: 'join', room });
  return { others: (await connection.waitFor(({ op }) => op === 'members')).ids };
}

/** @type {Protocol['broadcast']} */
export const broadcast = (connection, kind, data) => connection.send({ op: 'say', kind, data });

/** @type {Protocol['sendTo']} */
export const sendTo = (connection, to, kind, data) => connection.send({ op: 'say', to, kind, data });

/** @type {Protocol['receive']} */
export function receive(connection, message) {
  if (message.op === 'say') connection.deliver(message);
  if (message.op === 'members') connection.updateRoom({ all: message.ids });
  if (message.op === 'came') connection.updateRoom({ added: [message.id] });
  if (message.op === 'went') connection.updateRoom({ removed: [message.id] });
  if (message.op === 'error') connection.fail('REFUSED', message.reason);
}
