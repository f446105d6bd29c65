// Every login stretches a key in the thread pool, so logins that come together queue for those threads
// while the event loop idles.
import { pbkdf2 } from 'node:crypto';
import { promisify } from 'node:util';
import { serve } from './io-base.js';

const stretch = promisify(pbkdf2);

serve({ onLogin: (socket) => stretch(socket.id, 'example salt', 400_000, 64, 'sha512') });
