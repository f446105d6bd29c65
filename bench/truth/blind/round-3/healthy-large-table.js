// This server is healthy: it loads a table of 200 MB at the start, and its memory then stays level.
import { serve } from './ws-base.js';

const regions = Buffer.alloc(200 * 1024 * 1024, 7);

serve({ onJoin: (socket) => (socket.region = regions[Math.floor(Math.random() * regions.length)]) });
