/** Reads one snapshot in a thread of its own, since that takes seconds and many times the snapshot's size. */
import { readFileSync, rmSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { takeCensus } from './census.js';
import { readGraph } from './graph.js';
import { placeHolder } from './lines.js';

/** @typedef {typeof census} Census */

const MOST_HOLDERS = 10;

/** @type {{ path: string, cwd: string, before: import('./census.js').Baseline | null }} */
const { path, cwd, before } = workerData;
const text = readFileSync(path, 'utf8');
rmSync(path);
const graph = readGraph(JSON.parse(text));
const { entries, bytes, grown } = takeCensus(graph, before);
const scripts = grown.length > 0 ? graph.listScripts() : [];
const census = {
  entries,
  bytes,
  grown: grown
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, MOST_HOLDERS)
    .map((holder) => {
      const [place = { file: null, line: null }, ...alsoAt] = placeHolder(holder, scripts, cwd);
      const { position: _, ...about } = holder;
      return { ...about, ...place, alsoAt };
    }),
};
parentPort?.postMessage(census);
