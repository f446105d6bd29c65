/** Turns options into a checked Plan. Everything that can be refused before any load is refused here. */
import { randomInt } from 'node:crypto';
import { hostOf, isLoopback } from '../base/addresses.js';
import { UsageError } from '../base/errors.js';
import { createScrubber } from '../base/secrets.js';
import { isBaseline } from '../channels/traits.js';
import { REPLACED_BY_STAGES, refuseConflicts, refuseIdleGates, refuseLists } from './conflicts.js';
import { buildEndpoint } from './endpoint.js';
import { shapeForecast } from './forecast.js';
import { collectGiven, parseGiven } from './given.js';
import { findModule } from './modules.js';
import { OPTIONS, SWEEPS } from './options.js';
import { describeParser } from './parser.js';
import { describeProtocol } from './protocol.js';
import { chooseReading, needsEveryDelivery } from './reading.js';
import { describeScenario } from './scenario.js';
import { shapeLoad } from './shape.js';
import { secretsOf, storedFlags } from './stored-flags.js';
import { combine } from './sweep.js';
import { defaultThresholds, parseThresholds } from './thresholds.js';
import { expandTweaks } from './tweak-specs.js';

/** @typedef {import('./given.js').Given} Given */
/** @typedef {import('../public.js').Params} Params */
/** @typedef {Awaited<ReturnType<typeof buildPlan>>} Plan */
/**
 * @typedef {object} Settings the options that hold for every trial
 * @property {string} arrival
 * @property {number} timeoutMs
 * @property {number} repeat
 * @property {number} seed
 * @property {number} maxConnections
 * @property {number} holdMs
 * @property {string[]} iceServers
 * @property {string} app
 * @property {string | null} room
 * @property {string} join
 * @property {boolean} profile
 * @property {string} host
 * @property {number | null} port
 * @property {string | null} url
 * @property {string[]} serverCommands
 * @property {string[]} labels of those commands, where there are several or the user gave some
 * @property {number | null} pid
 * @property {string | null} metricsUrl
 * @property {string | null} metricsToken
 * @property {number | null} socketIo
 * @property {number} settleMs
 * @property {number | null} workers
 * @property {string | null} redis
 * @property {string[]} localAddresses
 * @property {string[]} thresholds
 * @property {string | null} baseline
 * @property {boolean} abortOnFail
 * @property {string | null} out
 * @property {boolean} json
 * @property {string} progress
 * @property {{ host: string, port: number } | null} live
 */

/** Giving one of a pair sets aside a plan file's or a scenario's value for the other. */
const RIVALS = [
  ['rate', 'no-of-concurrent-connections'],
  ['bytes', 'duration'],
  ...REPLACED_BY_STAGES.map((flag) => ['stage', flag]),
];

/**
 * @param {'run' | 'capacity' | 'diagnose' | 'forecast'} command
 * @param {Record<string, unknown>} input
 */
export async function buildPlan(command, input) {
  /** @type {string[]} */
  const notices = [];
  const given = await withPlanFile(command, collectGiven(command, input), notices);
  const chosen = parseGiven(given);
  const scenario = await describeScenario(findModule('scenario', chosen.scenario), chosen.timeoutMs);
  const values = parseGiven(withScenarioDefaults(given, scenario));
  const protocol = await describeProtocol(findModule('protocol', values.protocol), scenario, given, values);
  refuseConflicts(given, values);

  const target = describeTarget(values);
  const isOwnServer = target.kind !== 'bundled';
  values.tweak =
    isOwnServer && !given.has('tweak') ? [null] : expandTweaks(values.tweak, protocol.traits.name);
  if (values.serverCommands.length > 1 && values.labels.length === 0)
    values.labels = [...values.serverCommands.keys()].map((at) => `server ${at + 1}`);
  if (isOwnServer) values.server = values.labels.length > 0 ? values.labels : [null];
  const shape = shapeLoad(values, scenario, protocol.traits);
  values.seed ??= randomInt(1e6);
  const gates = parseThresholds(values.thresholds, scenario);
  refuseIdleGates(command, values, gates, notices);
  const isComparison = Math.max(values.tweak.length, values.labels.length) > 1 || gates.relative.length > 0;
  values.repeat ??= isComparison && command === 'run' ? 5 : 1;
  values.metricsToken ??= process.env.SIGNALBENCH_METRICS_TOKEN || null;
  const hasOwnThresholds = values.thresholds.length > 0;
  refuseLists(command, values);
  if (command === 'forecast') shapeForecast(values, given, scenario);
  if (command !== 'run' && !hasOwnThresholds)
    values.thresholds = defaultThresholds(scenario.metrics, values.join, Boolean(values.restartAtMs[0]));

  const variants = combine(Object.fromEntries(SWEEPS.map(({ key }) => [key, values[key]]))).map((swept) => {
    const { durationMs, stages, mesh } = values;
    const fixed = { scenario: scenario.name, durationMs, stages, mesh };
    return /** @type {Params} */ ({
      ...swept,
      ...fixed,
      ...(isBaseline(swept.channel) && { server: null, tweak: null }),
    });
  });
  // It turns the profiler on for the one trial that needs it.
  if (command === 'diagnose') values.profile = false;

  const mayBatch =
    values.reading === 'auto' &&
    scenario.mayBatch &&
    shape.executor === 'together' &&
    !(values.proxy || values.parser) &&
    ![...gates.absolute, ...gates.relative].some(needsEveryDelivery) &&
    !(protocol.traits.answersPushes && values.ack.includes('always'));

  const identities = await identitiesFor(command, values, notices);
  const endpoint = buildEndpoint(values);
  for (const name of scenario.credentials)
    if (!endpoint.credential?.[name] && !identities?.every(({ credential }) => credential?.[name]))
      throw new UsageError(
        `The scenario needs a ${name} for each client; give --credential ${name}=VALUE, or a column credential.${name} in --users`,
      );
  if (values.redis && !values.url && !given.has('host')) {
    notices.push(
      'The server listens on loopback, which only workers on this machine reach. For others, give --url or --host.',
    );
  }
  return {
    command,
    variants,
    scenario: { ...scenario, watchesMemory: scenario.watchesMemory || shape.isSoak },
    protocol,
    parser: await describeParser(values.parser, values.timeoutMs),
    target,
    shape,
    reading: mayBatch
      ? chooseReading(variants, ['run', 'forecast'].includes(command) ? 0 : values.maxConnections)
      : 'prompt',
    settings: /** @type {Settings} */ (values),
    hasOwnThresholds,
    isSeedTyped: given.has('seed'),
    endpoint,
    identities,
    /** The probe may fall back to polling only when the user did not choose. */
    isTransportChosen: given.has('transport'),
    flags: storedFlags(given, values.seed),
    scrub: createScrubber(secretsOf(values, [endpoint, ...(identities ?? [])], endpoint.key)),
    notices,
  };
}

/**
 * The kind of server under test. Everything else asks this, and not the flags.
 * @param {Record<string, any>} values
 */
function describeTarget({ url, serverCommands }) {
  /** @type {'bundled' | 'command' | 'attached'} */
  const kind = serverCommands.length > 0 ? 'command' : url ? 'attached' : 'bundled';
  return {
    kind,
    /** It shares this machine's cores and limits. */
    isLocal: !url || isLoopback(hostOf(new URL(url))),
    /** It is started for each trial. One that is not is left gently, and gets a rest between trials. */
    isFresh: kind !== 'attached',
  };
}

/**
 * @param {string} command
 * @param {Given} flags
 * @param {string[]} notices
 */
async function withPlanFile(command, flags, notices) {
  if (!flags.has('plan')) return flags;
  const { readPlanFile } = await import('./plan-file.js');
  const file = readPlanFile(command, parseGiven(flags).plan);
  for (const { flag } of OPTIONS.filter(({ kind }) => kind === 'repeated')) {
    if (file.has(flag) && flags.has(flag)) notices.push(`--${flag} replaces every "${flag}" of the plan.`);
  }
  return override(file, flags);
}

/**
 * @param {Given} weaker
 * @param {Given} stronger
 */
function override(weaker, stronger) {
  const setAside = RIVALS.flatMap((pair) => pair.filter((_, at) => stronger.has(pair[1 - at])));
  return new Map([...[...weaker].filter(([flag]) => !setAside.includes(flag)), ...stronger]);
}

/**
 * @param {Given} given
 * @param {{ name: string, bundled: boolean, defaults: Record<string, unknown> }} scenario
 */
function withScenarioDefaults(given, { name, bundled, defaults }) {
  const unused = OPTIONS.find(
    ({ flag, perScenario }) => perScenario && given.has(flag) && !(flag in defaults),
  );
  if (bundled && unused) {
    throw new UsageError(
      `The ${name} scenario does not use --${unused.flag}; drop it, or choose another --scenario`,
    );
  }
  return override(
    collectGiven('run', defaults, (key) => `${name}: defaults.${key}`),
    given,
  );
}

/**
 * @param {string} command
 * @param {Record<string, any>} values
 * @param {string[]} notices
 */
async function identitiesFor(command, values, notices) {
  if (!values.users) return null;
  const { readIdentities } = await import('./identities.js');
  const identities = readIdentities(values.users, (notice) => notices.push(notice));
  const needed = command !== 'run' ? 1 : Math.max(...values.connections);
  if (identities.length < needed) {
    throw new UsageError(
      `${values.users} runs short: it has ${identities.length} identities for ${needed} clients; add rows, or lower -n`,
    );
  }
  return identities;
}
