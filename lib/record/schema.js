/**
 * The stored record: one JSON object a line, in the order things happened. docs/record.md explains the fields.
 * A released format version never changes its meaning. New fields must be optional, and readers skip unknown lines.
 */
import { z } from 'zod';
import { APART, BOOKKEEPING } from './metrics.js';
import {
  amount,
  baseline,
  cause,
  count,
  ledger,
  machine,
  maybeAmount,
  maybeText,
  metric,
  params,
  place,
  protocol,
  quote,
  ranking,
  reading,
  site,
  status,
  text,
  timers,
  whole,
} from './parts.js';

export const SCHEMAS = {
  run: z.object({
    command: z.enum(['run', 'capacity', 'diagnose', 'forecast']),
    startedAt: text,
    program: z.optional(z.array(text)),
    flags: z.array(text),
    scenario: z.object({
      name: text,
      hash: text,
      timers: z.array(text),
      counters: z.array(text),
      watchesMemory: z.boolean(),
    }),
    metrics: z.optional(z.array(metric)),
    protocol: z.optional(protocol),
    conditions: z.optional(
      z.object({
        repeat: whole,
        isFresh: z.boolean(),
        hasIdentities: z.boolean(),
        hasOwnThresholds: z.boolean(),
        isSeedTyped: z.optional(z.boolean()),
        holdMs: z.optional(amount),
        acts: z.optional(z.boolean()),
        reading: z.optional(reading),
      }),
    ),
    variants: z.array(params),
    arrival: text,
    thresholds: z.array(text),
    ceiling: z.nullable(z.object({ clients: whole, limitedBy: text, reason: text })),
    packages: z.record(text, text),
    machine,
    baseline: z.optional(z.nullable(baseline)),
  }),
  notice: z.object({ text }),
  trial: z.object({
    trial: whole,
    params,
    shards: whole,
    givenUp: z.optional(z.array(text)),
    role: z.optional(z.enum(['profile', 'margin', 'hold', 'experiment', 'pace', 'growth'])),
    // In a search, the place of its variant. Its params may differ from that variant's.
    variant: z.optional(whole),
    // `of` is the trial that raised the question, and `period` the part of it that the question is about.
    experiment: z.optional(z.object({ id: text, of: whole, period: z.enum(['join', 'act']) })),
    // Before the trial, up to this many clients put the same load on the same process, and left again.
    warmUp: z.optional(whole),
    // Only so many of the clients run the scenario, and the rest just sit there.
    actors: z.optional(whole),
    isProfiled: z.optional(z.boolean()),
  }),
  // `compression` is null where none was agreed, and absent where the probe opened no WebSocket.
  target: z.object({
    url: text,
    socketIo: maybeAmount,
    transport: maybeText,
    compression: z.optional(maybeText),
  }),
  phase: z.object({ atMs: amount, name: z.enum(['joined', 'act', 'acted', 'end', 'left']) }),
  connection: z.object({
    index: whole,
    shard: whole,
    username: maybeText,
    room: maybeText,
    roomSize: maybeAmount,
    startMs: amount,
    endMs: amount,
    connectMs: maybeAmount,
    authMs: maybeAmount,
    roomJoinMs: maybeAmount,
    roundtripMs: maybeAmount,
    error: z.nullable(z.object(cause)),
    updates: amount,
    bytesRead: amount,
  }),
  sample: z.object({
    atMs: amount,
    online: amount,
    cpuSeconds: maybeAmount,
    rssBytes: maybeAmount,
    heapBytes: maybeAmount,
    heapLimitBytes: z.optional(maybeAmount),
    loopDelayMs: maybeAmount,
    bytesRead: maybeAmount,
    bytesWritten: maybeAmount,
    pendingAcks: maybeAmount,
    gcSeconds: z.optional(maybeAmount),
    busiestCpuSeconds: z.optional(maybeAmount),
    starvedSeconds: z.optional(maybeAmount),
    processes: z.optional(maybeAmount),
    queuedBytes: z.optional(maybeAmount),
    byProcess: z.optional(z.array(z.object({ pid: whole, cpuSeconds: amount, rssBytes: amount }))),
  }),
  live: z.object({ atMs: amount, bytes: amount }),
  tick: z.object({
    shard: whole,
    atMs: amount,
    online: amount,
    cpuSeconds: amount,
    rssBytes: amount,
    busyMs: amount,
    blockedMs: amount,
    loopDelayMs: amount,
    updates: amount,
    updateBytes: amount,
    bytesRead: amount,
    bytesWritten: amount,
    pushes: count,
    overheard: count,
    acknowledged: count,
    // The messages that a protocol module did nothing with, and the start of one.
    unclaimed: count,
    unclaimedSample: z.optional(maybeText),
    // `atJoins` has pairs of the shard's joins and the event's bytes by then.
    events: z.optional(
      z.array(
        z.object({
          name: text,
          messages: amount,
          bytes: amount,
          atJoins: z.optional(z.array(z.tuple([whole, amount]))),
        }),
      ),
    ),
    upgrades: count,
    failedUpgrades: count,
    bookkeeping: z.optional(z.partialRecord(z.enum(BOOKKEEPING), amount)),
    ...ledger,
    // Of the deliveries that were not timed: how many were surely late, and the least that the slowest took.
    untimed: z.optional(z.object({ late: whole, slowestMs: amount })),
    // What is kept out of the figures that are judged.
    apart: z.optional(z.partialRecord(z.enum(APART), z.object(ledger))),
    slices: z.optional(
      z.array(
        z.object({
          stage: whole,
          fromMs: amount,
          toMs: amount,
          expected: z.number(),
          delivered: z.number(),
          unattended: amount,
          joins: whole,
          errors: whole,
          erred: whole,
          timers,
        }),
      ),
    ),
    link: z.nullable(z.object({ datagrams: whole, dropped: whole, simulatedStalls: whole })),
  }),
  rosters: z.object({ checked: whole, wrong: whole, largestRoom: whole, raced: count }),
  drain: z.object({
    waitedMs: amount,
    server: z.enum(['quiet', 'flowing', 'unanswered']),
    isDelivering: z.boolean(),
    pairs: amount,
    pairsHeard: amount,
    groupsOverlap: z.optional(z.boolean()),
    peers: z.optional(z.object({ always: whole, never: whole, mixed: whole, reached: whole, missed: whole })),
  }),
  // When the server was told to end, and when the new one took connections.
  restart: z.object({ atMs: amount, upMs: maybeAmount }),
  // One shard's clients after that. The times run from when the server was told to end.
  returns: z.object({
    clients: whole,
    returned: whole,
    attempts: whole,
    failedWhenUp: whole,
    lastTryMs: amount,
    recoveryMs: maybeAmount,
  }),
  cutOff: z.object({ clients: whole, silenceMs: amount, isAlive: z.boolean(), repeatedAfterMs: maybeAmount }),
  profile: z.object({
    cpu: ranking,
    heap: ranking,
    // Those of `easyrtc`, `socket.io` and `ws` that the agent found serving the clients.
    libraries: z.optional(z.array(text)),
    sites: z.optional(
      z.array(
        z.object({
          ...site,
          event: z.optional(maybeText),
          callers: z.optional(z.array(z.object(place))),
          call: z.optional(z.nullable(z.object({ name: text, line: amount }))),
        }),
      ),
    ),
    // A charge is an index into `sites`, then its milliseconds of CPU, of garbage collection and of blocking.
    slices: z.optional(
      z.array(
        z.object({
          lengthMs: amount,
          starvedMs: amount,
          threadsMs: z.optional(amount),
          longestMs: amount,
          charges: z.array(z.tuple([whole, amount, amount, amount])),
        }),
      ),
    ),
    events: z.optional(
      z.array(
        z.object({
          name: text,
          count: whole,
          cpuMs: amount,
          replies: whole,
          replyMs: amount,
          idleMs: amount,
          owed: whole,
          owedIdleMs: amount,
        }),
      ),
    ),
    kept: z.optional(z.array(z.object({ ...site, bytes: amount, share: amount }))),
    flame: z.optional(z.array(z.object({ ...place, depth: whole, kind: text, ms: amount }))),
  }),
  holders: z.object({
    found: z.array(
      z.object({
        kind: z.enum(['listener', 'timer', 'map', 'set', 'array', 'object']),
        ...place,
        event: maybeText,
        alsoAt: z.array(z.object({ file: text, line: amount })),
        entries: whole,
        bytes: amount,
        share: amount,
      }),
    ),
    unknown: z.nullable(z.enum(['too-large', 'unread'])),
  }),
  log: z.object({
    warnings: z.array(z.object({ ...quote, isUnderLoad: z.boolean() })),
    lines: z.array(z.object(quote)),
    isSinceFailures: z.boolean(),
  }),
  // --abort-on-fail cut a trial short at `atMs` or, where that is null, ended the run after it.
  abort: z.object({ trial: whole, threshold: text, value: z.nullable(z.number()), atMs: maybeAmount }),
  trialEnd: z.object({
    status,
    failure: z.nullable(z.object(cause)),
    peakInFlight: maybeAmount,
    peakOnline: amount,
    suspendedMs: count,
  }),
  end: z.object({ status }),
};

/**
 * @template {keyof SCHEMAS} Type
 * @typedef {z.infer<(typeof SCHEMAS)[Type]>} Entry
 */
/** @typedef {{ [Type in keyof SCHEMAS]: { type: Type } & Entry<Type> }[keyof SCHEMAS]} Line */
/** @typedef {Extract<Line, { type: 'connection' | 'tick' | 'rosters' | 'drain' | 'cutOff' | 'returns' }>} ShardEntry */
/** @typedef {z.infer<typeof metric>} Metric */
/** @typedef {z.infer<typeof protocol>} ProtocolTraits */
