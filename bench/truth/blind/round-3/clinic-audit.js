// Every message waits 20 ms for a synchronous audit write, which blocks the event loop.
import { serve } from './ws-base.js';

const disk = new Int32Array(new SharedArrayBuffer(4));

// The wait stands in for a synchronous write to a slow network disk.
function writeAuditRecord() {
  Atomics.wait(disk, 0, 0, 20);
}

serve({ onMessage: () => writeAuditRecord() });
