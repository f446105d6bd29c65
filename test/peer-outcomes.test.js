import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { doGroupsOverlap } from '../lib/generator/peer-outcomes.js';

/** Each client's process, whether it sends, and whether this shard holds it. */
const clients = fc.array(fc.record({ process: fc.nat(3), sends: fc.boolean(), isHere: fc.boolean() }));

const hearersOf = (all, hears) =>
  all.flatMap(({ isHere }, index) => {
    const senders = [...all.keys()].filter((from) => from !== index && all[from].sends && hears(from, index));
    return isHere ? [{ index, senders }] : [];
  });

test('the groups of a split room never overlap, whoever sends and whichever shard looks', () => {
  fc.assert(
    fc.property(
      clients,
      (all) => !doGroupsOverlap(hearersOf(all, (from, to) => all[from].process === all[to].process)),
    ),
    { seed: 1 },
  );
});

test('the groups overlap around a host, among neighbours, and where one pair is cut', () => {
  const all = Array(6).fill({ sends: true, isHere: true });
  const rules = [
    (from, to) => from === 0 || to === 0,
    (from, to) => to === 0,
    (from, to) => Math.abs(from - to) === 1,
    (from, to) => from !== 4 || to !== 5,
  ];
  for (const hears of rules) assert.ok(doGroupsOverlap(hearersOf(all, hears)), String(hears));
});
