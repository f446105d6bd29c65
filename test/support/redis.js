import { Redis } from 'ioredis';
import { RUN, background, findProgram, freePort, needs } from './harness.js';

export const skip = needs(findProgram('redis-server'), 'redis-server');
export const PASSWORD = 'correct-horse';

export async function startRedis(t, flags, prefix = []) {
  const port = await freePort();
  const listening = flags?.(port) ?? ['--port', port];
  const server = await background(
    t,
    [...prefix, 'redis-server', '--bind', '127.0.0.1', '--save', '', '--requirepass', PASSWORD, ...listening],
    /Ready to accept/,
  );
  const url = `redis://:${PASSWORD}@127.0.0.1:${port}`;
  /** All but those of the queue itself, which runs share. */
  async function keys() {
    const client = new Redis(url);
    const all = await client.keys('*').finally(() => client.disconnect());
    return all.filter(
      (key) => !/^signalbench:\{shards\}:(meta|id|events|marker|stalled|stalled-check)$/.test(key),
    );
  }
  return { ...server, port, url, keys };
}

export const startWorker = (t, url, flags = [], program = [process.execPath, RUN]) =>
  background(t, [...program, 'worker', `--redis=${url}`, ...flags], /Waiting for work/);
