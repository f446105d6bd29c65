// Logs in with a form, as a browser would. The cookie that the server sets goes with this client's socket.

/** @param {import('signalbench').Visitor} visitor */
export async function beforeConnect({ request, identity }) {
  const page = await request('/login');
  const csrf = /name="csrf" value="([^"]*)"/.exec(page.text)?.[1] ?? '';
  const username = identity.username ?? 'tester';
  await request('/login', { form: { username, password: process.env.LOGIN_PASSWORD ?? '', csrf } });
}
