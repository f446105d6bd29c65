export const description = 'all drop at once and come back';
export const inStep = true;
export const timers = [
  { name: 'stall', role: 'detail', says: 'After the mass drop, the server let nobody in for {min}.' },
  { name: 'rejoin', says: 'All were back after {max}.' },
  { name: 'recovery', role: 'detail', says: 'After {max}, every roster was right again.' },
];
export const keepRosters = true;

/** socket.io-client's own pause. A server has a session to restore only once it has noticed the drop. */
const RECONNECTION_DELAY_MS = 1000;

let isAnyoneBack = false;

/** @param {import('../lib/public.js').User} user */
export default async function reconnect(user) {
  await user.barrier();
  const pauseMs = user.client.isRecoverable ? RECONNECTION_DELAY_MS : 0;
  const dueBackAt = performance.now() + pauseMs;
  user.client.cut();
  // Everyone is off before anyone returns.
  await user.sleep(pauseMs);

  await user.rejoin();
  user.time('rejoin', performance.now() - dueBackAt);
  if (!isAnyoneBack) user.time('stall', performance.now() - dueBackAt);
  isAnyoneBack = true;
  if (user.client.recovered !== null) {
    user.count('sessionsOffered');
    user.count('sessionsRecovered', Number(user.client.recovered));
  }

  await user.barrier();
  const rightSince = await user.rosterRightSince();
  if (rightSince !== null) user.time('recovery', rightSince - dueBackAt);
}
