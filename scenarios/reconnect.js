export const description = 'all drop at once and come back';
export const inStep = true;
export const timers = [
  { name: 'stall', role: 'detail', says: 'After the mass drop, the server let nobody in for {min}.' },
  { name: 'rejoin', role: 'detail', says: 'All were back after {max}.' },
  { name: 'recovery', role: 'detail', says: 'After {max}, every roster was right again.' },
];
export const keepRosters = true;

let isAnyoneBack = false;

/** @param {import('../lib/public.js').User} user */
export default async function reconnect(user) {
  await user.barrier();
  const droppedAt = performance.now();
  user.client.close();
  // Everyone is off before anyone returns.
  await user.sleep(0);

  await user.rejoin();
  user.time('rejoin', performance.now() - droppedAt);
  if (!isAnyoneBack) user.time('stall', performance.now() - droppedAt);
  isAnyoneBack = true;

  await user.barrier();
  const rightSince = await user.rosterRightSince();
  if (rightSince !== null) user.time('recovery', rightSince - droppedAt);
}
