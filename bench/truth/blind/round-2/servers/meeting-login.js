// The server is healthy, although each login waits about a quarter of a second for an identity service that
// takes any number of requests at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './base-ws.js';

serve({ onLogin: () => sleep(220 + Math.random() * 60) });
