export const description = 'come and go with random stays, around a steady population';
export const defaults = { duration: '30s', stay: '2s' };
export const counters = ['visits'];
export const watchMemory = true;

/** @param {import('../lib/public.js').User} user */
export default async function churn(user) {
  for (;;) {
    await user.sleep(-Math.log(1 - user.random()) * Number(user.params.stayMs));
    if (user.signal.aborted) return;
    try {
      user.time('roundtrip', await user.rejoin());
      user.count('visits');
    } catch (error) {
      user.fail(error);
    }
  }
}
