/**
 * How the generator and the reports grow: 1,500 against 15,000 clients in rooms of 10, a record of a million
 * connections, and the time that --help takes.
 */
import { appendFileSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { median } from 'simple-statistics';
import { formatBytes, formatNumber, formatSeconds } from '../lib/base/format.js';
import { RUN, measure, readSummary, scratchPath } from './measure.js';

const MILLION = 1e6;
const HELP_RUNS = 9;

/** @param {number} clients */
async function joinInRooms(clients) {
  const out = scratchPath();
  const { peakRssBytes } = await measure([
    process.execPath,
    RUN,
    '-n',
    String(clients),
    '--room-size=10',
    '--workers=1',
    `--out=${out}`,
  ]);
  const [{ generator, server, durationMs, clients: counts }] = readSummary(out).trials;
  if (counts.joined !== clients) throw new Error(`only ${counts.joined} of ${clients} joined`);
  const figures = [
    Number(durationMs) / 1000,
    Number(generator.cpuSeconds),
    Number(generator.peakRssBytes),
    peakRssBytes - Number(server.peakRssBytes),
  ];
  return { out, figures };
}

/**
 * Stretches a real record by repeating its connections under new indexes.
 * @param {string} from
 */
function stretchRecord(from) {
  const lines = readFileSync(join(from, 'record.ndjson'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const connections = lines.filter(({ type }) => type === 'connection');
  const others = lines.filter(({ type }) => type !== 'connection');
  const folder = scratchPath();
  mkdirSync(folder);
  const append = (/** @type {object[]} */ entries) =>
    appendFileSync(
      join(folder, 'record.ndjson'),
      entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
    );
  append(others.slice(0, 2));
  for (let base = 0; base < MILLION; base += connections.length) {
    append(
      connections
        .slice(0, MILLION - base)
        .map((row, at) => ({ ...row, index: base + at, room: `room-${Math.floor((base + at) / 10)}` })),
    );
  }
  append(others.slice(2));
  return folder;
}

const [small, large] = [await joinInRooms(1500), await joinInRooms(15_000)];
const names = ['time', 'generator CPU', 'generator memory', 'with the coordinator'];
console.table(
  names.map((figure, at) => {
    const format = at < 2 ? formatSeconds : formatBytes;
    return {
      figure,
      '1,500 clients': format(small.figures[at]),
      '15,000 clients': format(large.figures[at]),
      ratio: formatNumber(large.figures[at] / small.figures[at]),
    };
  }),
);

const folder = stretchRecord(large.out);
const report = await measure([process.execPath, RUN, 'report', folder]);
const read = formatNumber(readSummary(folder).trials[0].clients.joined);
console.log(
  `report on ${read} connections: ${formatSeconds(report.wallSeconds)}, ${formatBytes(report.peakRssBytes)}, a page of ${formatBytes(statSync(join(folder, 'report.html')).size)}`,
);

/** @param {string[]} args */
async function startUp(args) {
  const seconds = [];
  for (let run = 0; run < HELP_RUNS; run++)
    seconds.push((await measure([process.execPath, ...args])).wallSeconds);
  return formatSeconds(median(seconds));
}
console.log(`--help: ${await startUp([RUN, '--help'])}, beside ${await startUp(['-e', '0'])} for Node alone`);
