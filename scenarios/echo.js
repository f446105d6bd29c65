export const description = 'send --payload over --channel and wait for it to come back';
export const defaults = {
  duration: '10s',
  channel: 'relay',
  streams: 1,
  payload: '1KiB',
  'message-rate': null,
  'chunk-size': null,
};
export const timers = [{ name: 'echo', says: 'An echo took a median of {p50} (p95 {p95}).' }];
export const counters = ['operations', 'bytes'];

/** @param {import('../lib/public.js').User} user */
export const login = (user) => user.channel();

/** @param {import('../lib/public.js').User} user */
export default async function echo(user) {
  const channel = await user.channel();

  async function runStream() {
    const bounce = await channel.openEcho();
    await user.pace(async (plannedAt) => {
      const payload = user.payload();
      await bounce(payload);
      user.time('echo', performance.now() - plannedAt);
      user.count('operations');
      user.count('bytes', payload.length);
    });
  }
  await Promise.all(Array.from({ length: Number(user.params.streams) }, runStream));
}
