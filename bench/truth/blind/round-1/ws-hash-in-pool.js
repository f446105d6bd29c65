// The server checks the password again for every signal with an asynchronous hash, so its thread pool is
// full while its event loop idles.
import { scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import { serve } from './ws-base.js';

const hash = promisify(scrypt);

async function checkPassword(client) {
  client.proof = await hash('guest', client.id, 32, { N: 16_384 });
}

serve({ onSignal: checkPassword });
