export const description = 'upload or download over --channel as fast as it allows';
export const defaults = {
  duration: '10s',
  channel: 'relay',
  direction: 'upload,download',
  bytes: null,
  payload: null,
};
export const inStep = true;
export const timers = [{ name: 'transfer', role: 'detail' }];
export const counters = ['bytes'];

/** @param {import('../lib/public.js').User} user */
export const login = (user) => user.channel();

/** @param {import('../lib/public.js').User} user */
export default async function throughput(user) {
  const channel = await user.channel();
  await user.barrier();
  const startedAt = performance.now();
  await channel.transfer((bytes) => user.count('bytes', bytes));
  if (user.params.transferBytes && !user.signal.aborted) user.time('transfer', performance.now() - startedAt);
}
