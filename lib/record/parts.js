/** The values that several lines of the record share. */
import { z } from 'zod';
import { printable } from '../base/format.js';
import { ROLES } from './metrics.js';

export const text = z.pipe(z.string(), z.transform(printable));
export const amount = z.number().check(z.gte(0), z.lte(Number.MAX_SAFE_INTEGER));
export const whole = z.int().check(z.gte(0));
export const maybeText = z.nullable(text);
export const maybeAmount = z.nullable(amount);
export const status = z.enum(['complete', 'interrupted', 'failed']);
export const reading = z.enum(['prompt', 'batched']);
export const cause = { stage: text, code: text, message: text };
export const ranking = z.array(z.object({ name: text, share: amount }));
export const place = { name: text, file: maybeText, line: maybeAmount };
export const site = { ...place, owner: z.enum(['own', 'fan-out', 'relay', 'library', 'unmapped']) };

export const quote = { text, count: whole, isEstimate: z.boolean() };

export const count = z.optional(amount);
export const timers = z.record(
  text,
  z.object({ histogram: z.string(), minMs: amount, maxMs: amount, sumMs: amount }),
);

export const ledger = {
  counters: z.record(text, z.number()),
  timers,
  errors: z.array(z.object({ ...cause, count: whole, clients: z.array(whole) })),
};

export const metric = z.object({
  name: text,
  kind: z.enum(['timer', 'counter']),
  unit: z.enum(['ms', 'count', 'bytes']),
  role: z.enum([...ROLES.timer, ...ROLES.counter]),
  says: z.optional(text),
});

export const protocol = z.object({
  name: text,
  title: text,
  has: z.array(text),
  transport: z.optional(z.enum(['websocket', 'socket.io'])),
  advice: z.optional(text),
  // The kinds of message that the server may drop by design.
  lossy: z.optional(z.array(text)),
  reconnect: z.optional(
    z.object({ firstMs: amount, mostMs: amount, jitter: amount, always: z.boolean() }).partial(),
  ),
  // The server asks for an ack of each push, which reading in batches would hold up.
  answersPushes: z.optional(z.boolean()),
  joinRoundTrips: whole,
  tweaks: z.partialRecord(z.enum(['roomUpdates', 'repeatedUpdates', 'messages']), text),
  hints: z.array(
    z.object({ codes: z.array(text), side: z.enum(['server', 'tester', 'network', 'setup']), hint: text }),
  ),
});

export const params = z.object({
  scenario: text,
  connections: whole,
  concurrency: maybeAmount,
  rate: maybeAmount,
  roomSize: maybeAmount,
  durationMs: maybeAmount,
  stages: z.nullable(z.array(z.tuple([amount, whole])).min(1)).default(null),
  transport: text,
  ack: text,
  client: text,
  server: maybeText,
  tweak: maybeText,
  messageRate: maybeAmount,
  payloadBytes: z.nullable(z.union([amount, z.tuple([amount, amount])])),
  mesh: z.boolean(),
  stayMs: maybeAmount,
  channel: maybeText,
  streams: maybeAmount,
  chunkBytes: maybeAmount,
  direction: maybeText,
  transferBytes: maybeAmount,
  latencyMs: maybeAmount,
  jitterMs: maybeAmount,
  loss: maybeAmount,
  bandwidthBytesPerSecond: maybeAmount,
  senders: maybeAmount.default(null),
  impaired: maybeAmount.default(null),
  restartAtMs: maybeAmount.default(null),
  rooms: maybeText.default(null),
});

export const machine = z.object({ node: text, platform: text, cpu: text, cores: whole, memoryBytes: amount });

/** Another run, as far as relative thresholds need it. Each figure has a value for each complete trial. */
export const baseline = z.object({
  folder: text,
  startedAt: text,
  machine,
  flags: z.array(text),
  reading: z.optional(reading),
  variants: z
    .array(z.object({ label: text, params, figures: z.record(text, z.array(z.number())) }))
    .check(z.minLength(1)),
});
