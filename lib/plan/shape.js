/** Which executor runs the load, and what that means for the other options. */
import { UsageError } from '../base/errors.js';
import { formatMs } from '../base/format.js';
import { legsOf, measureStages, plateauOf } from './stages.js';

/** With turnover at a steady number for this long, the run also looks for a leak. */
const SOAK_MS = 60_000;

/**
 * @param {Record<string, any>} values is completed
 * @param {Awaited<ReturnType<typeof import('./scenario.js').describeScenario>>} scenario
 * @param {import('../record/schema.js').ProtocolTraits} protocol
 */
export function shapeLoad(values, { name, bundled, defaults, isInStep, needs }, { has }) {
  /** @type {import('./stages.js').Stage[] | null} */
  const stages = (values.stages = values.stages.length > 0 ? values.stages.flat() : null);
  if (stages) {
    const { connections, durationMs } = measureStages(stages);
    Object.assign(values, { connections: [connections], durationMs, concurrency: [null] });
  }
  if (values.rate[0]) values.concurrency = [null];
  if (values.transferBytes[0]) values.durationMs = null;

  // A scenario with a default for --stay ends its visits itself. So may the user's own, unless there are stages.
  const hasTurnover = Boolean(values.stayMs[0] && !('stay' in defaults) && (stages || bundled));
  const restartAtMs = Math.max(...values.restartAtMs);
  const flag = stages ? '--stage' : restartAtMs ? '--restart-at' : '--stay';
  if ((stages || hasTurnover || restartAtMs) && isInStep)
    throw new UsageError(
      `In the ${name} scenario all clients act in step, so they cannot come and go; drop ${flag}`,
    );
  if (hasTurnover && !values.durationMs)
    throw new UsageError('--stay needs to know how long the clients come and go; add --duration or --stage');
  if (restartAtMs && restartAtMs >= (values.durationMs ?? 0))
    throw new UsageError(
      `--restart-at=${formatMs(restartAtMs).replace(' ', '')} comes after the clients have left; give a longer --duration, or restart earlier`,
    );
  if (bundled && values.senders[0] && !('message-rate' in defaults))
    throw new UsageError(
      `Nobody sends in the ${name} scenario; drop --senders, or choose another --scenario`,
    );
  if (
    values.rooms.includes('new') &&
    needs.some((need) => ['broadcast', 'direct', 'presence'].includes(need))
  )
    throw new UsageError(
      `--rooms=new leaves each client alone in its room, where the ${name} scenario has nobody to talk to; use --scenario=churn`,
    );
  // Where the room is part of the address, a server may keep a document for each room that it has ever seen.
  if (bundled && 'stay' in defaults && has.includes('roomInPath') && !values.roomSize[0] && !values.room)
    values.rooms = values.rooms.map((/** @type {string | null} */ rooms) => rooms ?? 'new');

  const plateau = stages && plateauOf(legsOf(stages));
  const steadyMs = stages ? (plateau ? plateau.toMs - plateau.fromMs : 0) : values.durationMs;
  return {
    /** A file in lib/generator/executors. */
    executor: stages || hasTurnover || restartAtMs ? 'staged' : 'together',
    hasTurnover,
    actors: /** @type {number | undefined} */ (undefined),
    isSoak: hasTurnover && steadyMs >= SOAK_MS,
  };
}

/**
 * A search's trial may differ from its plan in more than its params.
 * @template {{ settings: object, scenario: { watchesMemory: boolean }, shape: ReturnType<typeof shapeLoad> }} Plan
 * @param {Plan} plan
 * @param {Omit<import('../record/schema.js').Entry<'trial'>, 'trial' | 'shards'>} trial
 * @returns {Plan}
 */
export function planOfTrial(plan, { params, role, actors, isProfiled }) {
  const { settings, scenario, shape } = plan;
  const hasTurnover = shape.hasTurnover && actors === undefined;
  return {
    ...plan,
    settings: role === 'profile' || isProfiled ? { ...settings, profile: true } : settings,
    // A count that is held must not grow the server's memory, and its clients all leave in the end.
    scenario: {
      ...scenario,
      watchesMemory: role === 'hold' || (scenario.watchesMemory && actors === undefined),
    },
    shape: {
      ...shape,
      actors,
      hasTurnover,
      executor: params.stages || hasTurnover || params.restartAtMs ? 'staged' : 'together',
    },
  };
}
