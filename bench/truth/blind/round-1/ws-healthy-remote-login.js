// This server is healthy: each login waits 220 ms for a remote service, but the waits run side by side and
// do not grow with the load.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './ws-base.js';

serve({ onLogin: () => sleep(220) });
