const STEP_MS = 20;
/** A wait this long is more than an ordinary busy turn of the loop. */
const BLOCKED_MS = 25;

/**
 * Watches how late this process's timers fire.
 * @returns {() => { loopDelayMs: number, blockedMs: number }} reads the longest delay and the time spent
 *   in long delays, both since the last reading
 */
export function watchEventLoop() {
  let dueAt = performance.now() + STEP_MS;
  let loopDelayMs = 0;
  let blockedMs = 0;
  const check = () => {
    const now = performance.now();
    const lateMs = now - dueAt;
    loopDelayMs = Math.max(loopDelayMs, lateMs);
    if (lateMs > BLOCKED_MS) blockedMs += lateMs;
    dueAt = now + STEP_MS;
  };
  setInterval(check, STEP_MS).unref();
  return () => {
    check();
    const reading = { loopDelayMs, blockedMs };
    loopDelayMs = blockedMs = 0;
    return reading;
  };
}
