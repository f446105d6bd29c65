import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { VERSION } from '../base/product.js';

const require = createRequire(import.meta.url);

/** @returns {string[]} the words that start signalbench here, so that a report's commands can be pasted */
function howStarted() {
  const script = fileURLToPath(new URL('../../run.js', import.meta.url));
  if (process.argv[1] === script) return ['node', relative('.', script)];
  return process.env.npm_command ? ['npx', 'signalbench'] : ['signalbench'];
}

/**
 * The first line of the record: the plan without its secrets, the software and the machine.
 * @param {import('../plan/plan.js').Plan} plan
 * @param {import('../record/schema.js').Entry<'run'>['ceiling']} ceiling
 * @returns {import('../record/schema.js').Entry<'run'>}
 */
export function describeRun(
  {
    command,
    flags,
    scenario,
    protocol,
    target,
    identities,
    hasOwnThresholds,
    isSeedTyped,
    variants,
    reading,
    settings,
    scrub,
  },
  ceiling,
) {
  const { name, hash, timers, counters, watchesMemory } = scenario;
  const versionOf = (/** @type {string} */ module) =>
    JSON.parse(readFileSync(require.resolve(`${module}/package.json`), 'utf8')).version;
  return {
    command,
    startedAt: new Date().toISOString(),
    program: howStarted(),
    flags: flags.map((flag) => (flag.startsWith('--server-cmd=') ? scrub(flag) : flag)),
    scenario: { name, hash, timers, counters, watchesMemory },
    metrics: scenario.metrics,
    protocol: protocol.traits,
    conditions: {
      repeat: settings.repeat,
      isFresh: target.isFresh,
      hasIdentities: identities !== null,
      hasOwnThresholds,
      isSeedTyped,
      holdMs: command === 'run' ? undefined : settings.holdMs,
      acts: scenario.acts,
      reading,
    },
    variants,
    arrival: settings.arrival,
    thresholds: settings.thresholds,
    ceiling,
    packages: {
      signalbench: VERSION,
      ...Object.fromEntries(protocol.packages.map((module) => [module, versionOf(module)])),
    },
    machine: {
      node: process.version,
      platform: `${process.platform} ${process.arch}`,
      cpu: cpus()[0]?.model ?? 'unknown',
      cores: availableParallelism(),
      memoryBytes: totalmem(),
    },
  };
}
