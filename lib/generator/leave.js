import { setTimeout as sleep } from 'node:timers/promises';

const SMALLEST_BATCH = 5;
/** Each leaver is announced to its room, so a batch is sized by the updates that it causes. */
const UPDATES_PER_BATCH = 2000;
const LARGEST_BATCH = 100;
const ANSWER_MS = 2000;
const PAUSE_MS = 10;

/**
 * Leaves a few clients at a time, at the pace that the server takes them. A mass disconnect stalls EasyRTC for
 * seconds, and closing a client in the middle of its login crashes the original.
 * @param {import('./context.js').Stage} stage
 * @param {number} limitMs after this, whoever is left goes at once
 */
export async function leaveGently(stage, limitMs) {
  const deadline = performance.now() + limitMs;
  for (const end = performance.now() + ANSWER_MS; stage.joining.size > 0 && performance.now() < end;)
    await sleep(PAUSE_MS);

  const { connections, roomSize } = stage.spec.params;
  const batch = Math.min(
    Math.max(SMALLEST_BATCH, Math.floor(UPDATES_PER_BATCH / (roomSize ?? connections))),
    LARGEST_BATCH,
    Math.ceil(connections / 10),
  );
  const wereOnline = new Set(stage.sessions.filter((session) => session.isOnline));
  let cutOff = 0;
  // The first to arrive are the last to go, and the witness is among them.
  while (stage.sessions.length > 0) {
    const leaving = stage.sessions.splice(-batch);
    cutOff += leaving.filter((session) => session.lost && wereOnline.has(session)).length;
    const wasAnyOnline = leaving.some((session) => session.isOnline);
    for (const session of leaving) session.close();
    if (!wasAnyOnline || performance.now() > deadline) continue;
    await sleep(PAUSE_MS);
    await stage.witness?.catchUp(ANSWER_MS);
  }
  if (cutOff > 0)
    stage.notify(
      'The server cut off its remaining clients while the others were leaving. Check that it is still up.',
    );
  await sleep(5 * PAUSE_MS + stage.spec.slackMs);
}
