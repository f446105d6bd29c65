/** The four servers on the same work: `node bench/protocols.js [repeats]` prints the tables of docs/protocols.md. */
import { availableParallelism, cpus } from 'node:os';
import { median } from 'simple-statistics';
import { formatBytes, formatNumber } from '../lib/base/format.js';
import { RUN, measure, readSummary, scratchPath } from './measure.js';
import { PROTOCOLS, serverCommand } from './real-servers/index.js';

/** @typedef {import('../lib/public.js').TrialSummary} Trial */

const repeats = Number(process.argv[2] ?? 3);
/** Rooms of 50 are the largest that networked-aframe keeps whole. */
const WORK = [
  '--scenario=join -n 500 --room-size=50',
  '--scenario=call -n 200 --room-size=10 --message-rate=1 --duration=5s',
  '--scenario=broadcast -n 100 --room-size=50 --message-rate=4 --duration=5s',
];

/**
 * @param {(typeof PROTOCOLS)[number]} protocol
 * @param {string} flags
 * @returns {Promise<Trial[] | null>} null where the protocol cannot do that work
 */
async function trialsOf(protocol, flags) {
  const out = scratchPath();
  const server = [`--protocol=${protocol}`, `--server-cmd=${serverCommand(protocol)}`];
  const own = [`--repeat=${repeats}`, '--seed=1', '--progress=none', `--out=${out}`];
  const { output } = await measure([process.execPath, RUN, ...flags.split(' '), ...server, ...own]);
  if (/scenario needs .* does not have/s.test(output)) return null;
  const { verdict, trials } = readSummary(out);
  if (!verdict.passed) throw new Error(`${protocol} ${flags}: ${verdict.text}`);
  return trials;
}

/** @param {string[]} cells */
const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);

console.log(
  `Medians of ${repeats}, on ${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}.`,
);
for (const flags of WORK) {
  console.log(`\n\`${flags}\`\n`);
  printRow(
    'Server',
    'Room updates',
    'Relayed messages',
    'Bytes to clients',
    "CPU ÷ EasyRTC's",
    'Peak memory',
  );
  printRow('---', '--:', '--:', '--:', '--:', '--:');
  /** @type {number | undefined} EasyRTC comes first */
  let easyrtcSeconds;
  for (const protocol of PROTOCOLS) {
    const trials = await trialsOf(protocol, flags);
    if (!trials) continue;
    const of = (/** @type {(trial: Trial) => unknown} */ read) =>
      median(trials.map((each) => Number(read(each))));
    const seconds = of(({ server }) => server.cpuSeconds);
    easyrtcSeconds ??= seconds;
    printRow(
      `\`${protocol}\``,
      formatNumber(of(({ roomUpdates }) => roomUpdates.messages)),
      formatNumber(of(({ relayed }) => relayed?.messages ?? 0)),
      formatBytes(of(({ generator }) => generator.bytesRead)),
      (seconds / easyrtcSeconds).toFixed(2),
      formatBytes(of(({ server }) => server.peakRssBytes)),
    );
  }
}
