// The server is healthy, although it saves its boards every 3 seconds, because it does so in 20 short slices
// and serves its clients between them.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './base-socket-io.js';

const strokes = Array.from({ length: 1000 }, (_, index) => ({ x: index / 7, y: index / 3, colour: 'black' }));
const savedSizes = new Map();

async function saveBoardsInSlices() {
  for (let board = 0; board < 20; board++) {
    // The clock stands for the size of a board, so that a slice is as long on every machine.
    const end = performance.now() + 6;
    while (performance.now() < end) savedSizes.set(board, JSON.stringify({ board, strokes }).length);
    await sleep(10);
  }
}

setInterval(saveBoardsInSlices, 3000);
serve();
