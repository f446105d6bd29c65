// A join looks up the profile of each participant one after another, at 12 ms each, so it takes over half a
// second in a room of about 42 while the CPU idles.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './base-ws.js';

async function loadProfiles(client, members) {
  client.profiles = [];
  for (const id of [...members.keys()]) {
    // This wait stands for one query to the directory of users.
    client.profiles.push(await sleep(12, { id }));
  }
}

serve({ onJoin: loadProfiles });
