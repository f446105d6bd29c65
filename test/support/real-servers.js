import { connect } from 'node:net';
import { serverCommand } from '../../bench/real-servers/index.js';
import { background, freePort, until } from './harness.js';

/** Starts a command that listens on $PORT, until the test ends. */
export async function startCommand(t, command, env = {}) {
  const port = await freePort();
  const server = await background(t, ['sh', '-c', `exec ${command}`], /^/, { env: { ...env, PORT: port } });
  const accepts = () =>
    new Promise((resolve) => {
      const socket = connect(port, '127.0.0.1', () => resolve(socket.destroy()));
      socket.on('error', () => resolve(false));
    });
  await until(accepts);
  return { ...server, port, url: `http://127.0.0.1:${port}` };
}

export const realServer = (t, protocol, flags) => startCommand(t, serverCommand(protocol, flags));
