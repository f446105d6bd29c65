// This server is healthy: each login waits 120 ms for an identity service, and those waits overlap freely.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './io-base.js';

serve({ onLogin: () => sleep(120) });
