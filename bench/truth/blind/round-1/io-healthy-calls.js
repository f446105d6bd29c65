// This server is healthy, although it writes an alarming line to its error log for every client who leaves.
import { serve } from './io-base.js';

serve({ onLeave: (socket) => console.error('Error: the connection of %s was closed.', socket.id) });
