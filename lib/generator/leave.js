import { setTimeout as sleep } from 'node:timers/promises';
import { pingServer } from './drain.js';

const SMALLEST_BATCH = 5;
/** Each leaver is announced to its room, so a batch is sized by the updates that it causes. */
const UPDATES_PER_BATCH = 2000;
const LARGEST_BATCH = 100;
const ANSWER_MS = 2000;
const PAUSE_MS = 10;

/**
 * Leaves a few clients at a time, at the pace that the server takes them. A mass disconnect can stall a server
 * for seconds, and closing a client in the middle of its login crashes some.
 * @param {import('./context.js').ShardContext} shard
 * @param {number} limitMs after this, whoever is left goes at once
 */
export async function leaveGently(shard, limitMs) {
  const deadline = performance.now() + limitMs;
  for (
    const end = performance.now() + ANSWER_MS;
    shard.users.some((user) => user.isJoining) && performance.now() < end;
  )
    await sleep(PAUSE_MS);

  const { connections, roomSize } = shard.spec.params;
  const batch = Math.min(
    Math.max(SMALLEST_BATCH, Math.floor(UPDATES_PER_BATCH / (roomSize ?? connections))),
    LARGEST_BATCH,
    Math.ceil(connections / 10),
  );
  const wereOnline = new Set(shard.online);
  let cutOff = 0;
  // The first to arrive are the last to go, and the one that pings is among them.
  while (shard.users.length > 0) {
    const leaving = shard.users.splice(-batch);
    cutOff += leaving.filter((user) => user.lost && wereOnline.has(user)).length;
    const wasAnyOnline = leaving.some((user) => user.isOnline);
    for (const user of leaving) user.close();
    if (!wasAnyOnline || performance.now() > deadline) continue;
    await sleep(PAUSE_MS);
    await pingServer(shard, ANSWER_MS);
  }
  if (cutOff > 0)
    shard.notify(
      'The server cut off its remaining clients while the others were leaving. Check that it is still up.',
    );
  await sleep(5 * PAUSE_MS + shard.spec.slackMs);
}
