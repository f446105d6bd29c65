// Every bid is matched to its lot by an edit distance over the whole catalogue, which uses up the CPU.
import { serve } from './io-base.js';

const titles = Array.from({ length: 2500 }, (_, lot) => `Lot ${lot}: a walnut cabinet with brass handles`);

function findClosestLot(wanted) {
  const row = new Uint16Array(wanted.length + 1);
  let best = { distance: Infinity };
  for (const title of titles) {
    for (let j = 0; j < row.length; j++) row[j] = j;
    for (let i = 0; i < title.length; i++) {
      let diagonal = row[0]++;
      for (let j = 1; j < row.length; j++) {
        const change = diagonal + (title[i] === wanted[j - 1] ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(change, row[j] + 1, row[j - 1] + 1);
      }
    }
    if (row.at(-1) < best.distance) best = { title, distance: row.at(-1) };
  }
  return best.title;
}

serve({
  onMessage(socket, message, relay) {
    socket.data.lot = findClosestLot('Lot 812: walnut cabinet, brass handle');
    relay();
  },
});
