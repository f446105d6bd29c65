const BEAT_MS = 500;
/** The coordinator has little to do, so only being stopped keeps it from its timer for this long. */
const SUSPENDED_MS = 3000;

/**
 * Notices when this process is suspended, as by Ctrl-Z or a paused virtual machine.
 * @returns {() => number} stops watching, and gives the time that was spent suspended
 */
export function watchSuspension() {
  let beatAt = performance.now();
  let suspendedMs = 0;
  const beat = () => {
    const gapMs = performance.now() - beatAt;
    beatAt += gapMs;
    if (gapMs > SUSPENDED_MS) suspendedMs += gapMs;
  };
  const timer = setInterval(beat, BEAT_MS).unref();
  return () => {
    clearInterval(timer);
    beat();
    return suspendedMs;
  };
}
