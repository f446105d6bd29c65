/** The words that a newcomer may not know. A page explains each on a click, where it first appears. */

/** @type {[term: string, pattern: RegExp, meaning: string][]} */
export const TERMS = [
  ['roundtrip', /roundtrip/i, 'the time from starting to connect until the server confirms the login'],
  ['p95', /\bp95\b/, 'the time that 95 of 100 stayed under; p50, the median, and p99 are alike'],
  [
    'delivery',
    /\bdeliver(y|ies)\b/i,
    'one message reaching one receiver, timed from when it was due to be sent',
  ],
  ['room update', /room update/i, 'a message in which the server tells a client who has come or gone'],
  ['fan-out', /fan-out/i, 'sending one change to everyone in a room'],
  [
    'exponent',
    /exponent/i,
    'how a cost grows with the clients: at 1 twice as many cost twice as much, and at 2 four times',
  ],
  ['roster', /roster/i, "a client's own list of who is in its room"],
  ['threshold', /threshold/i, 'a limit that a figure must keep to for the run to pass'],
  ['tweak', /tweak/i, 'a small module that makes a server cheaper to run; stock is the server without one'],
  ['variant', /variant/i, 'one of the set-ups that the run compares'],
  ['trial', /\btrials?\b/i, 'one measurement of one set-up, from the first join to the end'],
  ['generator', /generator/i, "the tester's own process, which plays the clients"],
  [
    'event loop',
    /event loop|loop delay/i,
    'the one thread on which Node.js runs JavaScript; its delay is how long work had to queue',
  ],
  ['in flight', /in flight/i, 'joins that have started and not yet ended'],
  ['ack', /\backs?\b/i, 'the reply that confirms a message'],
  [
    'interval',
    /95% interval/i,
    'the range that holds the true ratio 95 times in 100, given the noise between trials',
  ],
  ['resident memory', /resident memory/i, 'all the memory that a process occupies'],
  ['live heap', /live heap/i, 'the memory that JavaScript objects still hold after a garbage collection'],
];
