/** Every command, declared once. Each loads its own code only when it starts. */

/**
 * @typedef {object} Invocation
 * @property {string} command
 * @property {import('../public.js').Options} options the flags, by the names that were typed
 * @property {string[]} operands
 */
/**
 * @typedef {object} Command
 * @property {string} job
 * @property {[string, string][]} examples
 * @property {(invocation: Invocation) => Promise<number>} start resolves to the exit code
 * @property {string} [operands] how its help writes the words that it takes; after `--` if this starts so
 * @property {string} [flagsOf] it takes the same flags as this other command
 */

const reporting = () => import('./reporting.js');
const services = () => import('./services.js');

/** @type {Record<string, Command>} */
export const COMMANDS = {
  run: {
    job: 'Load a server, and write the record and reports (the default)',
    examples: [
      ['-n 700 -c 5', 'What 700 clients in one room cost'],
      ['-n 300 --tweak=stock,dedupe,coalesce', 'Which server change to ship'],
      ['--url=localhost:8080 --pid=1234', 'Your own server, with its CPU and memory'],
      ["--threshold='roundtrip.p95<500ms'", 'A gate for CI'],
      ['--scenario=broadcast --latency=50ms', 'Room traffic on a slow link'],
    ],
    start: async ({ options }) => (await reporting()).measure('run', options),
  },
  capacity: {
    job: 'Find the most clients that still meet the thresholds',
    examples: [['capacity --tweak=stock,coalesce', 'How many clients one room holds, for each tweak']],
    start: async ({ options }) => (await reporting()).measure('capacity', options),
  },
  diagnose: {
    job: 'Find the capacity, why it is no higher, and what to change',
    examples: [["diagnose --server-cmd='npm start'", 'All three answers for your own server']],
    start: async ({ options }) => (await reporting()).measure('diagnose', options),
  },
  forecast: {
    job: 'Say what -n clients would need, from trials of at most --max-connections',
    examples: [
      ['forecast -n 20000 --max-connections=1000 --scenario=broadcast --room-size=30', 'Will 20,000 fit?'],
    ],
    start: async ({ options }) => (await reporting()).measure('forecast', options),
  },
  record: {
    job: 'Write a test from two browsers that use your app, with no protocol to write',
    operands: 'URL, or FILE.har...',
    examples: [
      ['record http://localhost:3000/room/demo --out=load', 'Opens two windows of Chrome on that page'],
      ['record A.har B.har --out=load', 'The same, from what two browsers saved'],
    ],
    start: async ({ options, operands }) => (await import('./recording.js')).record(operands, options),
  },
  report: {
    job: 'Rebuild the reports from a stored run',
    operands: 'RUN',
    examples: [["report RUN --threshold='errorRate<1%'", 'Judge a stored run afresh']],
    start: async ({ options, operands }) => (await reporting()).reopen('report', operands, options),
  },
  compare: {
    job: 'Compare stored runs; the first is the baseline',
    operands: 'RUN RUN...',
    examples: [['compare reports/before reports/after', 'Did the change help?']],
    start: async ({ options, operands }) => (await reporting()).reopen('compare', operands, options),
  },
  serve: {
    job: 'Run the bundled server on its own, for a test from another machine',
    examples: [['serve --host=0.0.0.0 --metrics-token=SECRET', 'For a tester on another machine']],
    start: async ({ options }) => (await services()).runService('serve', options),
  },
  monitor: {
    job: 'Measure a server for a tester on another machine',
    operands: '-- COMMAND',
    examples: [
      ['monitor -- node server.js', 'Start a server, so that --profile works on it'],
      ['monitor --pid=1234', 'Watch one; test either with --metrics-url=localhost:9464'],
    ],
    start: async ({ options, operands }) => (await services()).runService('monitor', options, operands),
  },
  worker: {
    job: 'Take load-generating work from Redis',
    examples: [['worker --redis=queue:6379 --workers=4', 'Offer four generator processes']],
    start: async ({ options }) => (await services()).runService('worker', options),
  },
};
