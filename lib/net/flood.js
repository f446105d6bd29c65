/**
 * A process that keeps up with a flood of pushes falls asleep and is woken for each one, and that costs it, and
 * the server that wakes it, more than the reading does. So in a flood the event loop rests for a moment between
 * turns, and then finds many sockets ready. Nothing changes on the wire, and no reading is later than by one rest.
 */

const REST_MS = 0.5;
/** A flood is this many reads in a row, each soon after the one before. */
const FLOOD_READS = 32;
const FLOOD_GAP_MS = 0.25;
const ENOUGH_READS = 64;

const sleeper = new Int32Array(new SharedArrayBuffer(4));
let readsInTurn = 0;
let readsInRow = 0;
let lastTurnAt = 0;

/** Time spent resting, which the event loop takes for work. */
export let restedMs = 0;

export function notePushRead() {
  if (readsInTurn++ === 0) setImmediate(endTurn);
}

function endTurn() {
  const now = performance.now();
  readsInRow = now - lastTurnAt < readsInTurn * FLOOD_GAP_MS ? readsInRow + readsInTurn : 0;
  // A turn with many reads is batch enough, and a loop that is behind must not rest.
  const shouldRest = readsInRow >= FLOOD_READS && readsInTurn < ENOUGH_READS;
  readsInTurn = 0;
  lastTurnAt = now;
  if (!shouldRest) return;
  Atomics.wait(sleeper, 0, 0, REST_MS);
  restedMs += performance.now() - now;
}
