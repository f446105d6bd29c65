// Two seconds after each run, saveAllBoards serializes every stored board again in one go, which stalls the
// server for about a second whatever the load.
import { serve } from './base-socket-io.js';

const strokes = Array.from({ length: 1000 }, (_, index) => ({ x: index / 7, y: index / 3, colour: 'black' }));
const savedSizes = new Map();

function saveAllBoards() {
  // The clock stands for the number of boards, so that the stall is as long on every machine.
  const end = performance.now() + 1000;
  for (let board = 0; performance.now() < end; board++) {
    savedSizes.set(board % 64, JSON.stringify({ board, strokes }).length);
  }
  setTimeout(saveAllBoards, 2000);
}

setTimeout(saveAllBoards, 2000);
serve();
