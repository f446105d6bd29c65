/**
 * The standard way in: the room is named in the login, or joined after it.
 * @param {import('../protocols/client.js').Client} client
 * @param {string | null} room
 * @param {string} join
 */
export async function logIn(client, room, join) {
  await client.login(join === 'login' ? (room ?? client.defaultRoom) : null);
  if (join === 'after') await client.join(room ?? 'default');
}
