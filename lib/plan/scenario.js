/** What a scenario declares, checked. */
import { UsageError } from '../base/errors.js';
import { ROLES, declareMetrics } from '../record/metrics.js';
import { readExports } from './modules.js';

const STEPS = ['default', 'login', 'beforeConnect'];
const DECLARED = [
  ...STEPS,
  'description',
  'defaults',
  'timers',
  'counters',
  'needs',
  'credentials',
  'watchMemory',
  'inStep',
  'mayBatch',
];
/** @type {import('../public.js').MetricDeclaration} */
const BEFORE_CONNECT = {
  name: 'beforeConnect',
  role: 'detail',
  says: 'The step before the connect took a median of {p50} (p95 {p95}), which the roundtrip leaves out.',
};

/**
 * @param {import('./modules.js').ModuleFile} file
 * @param {number} [timeoutMs]
 */
export async function describeScenario(file, timeoutMs) {
  const { path, bundled } = file;
  const { functions, values } = await readExports(file, DECLARED, timeoutMs);
  if (
    !bundled &&
    (!STEPS.some((step) => functions.includes(step)) || STEPS.some((step) => values[step] !== undefined))
  ) {
    throw new UsageError(
      `${path} is not a scenario; export a default function, or one named login or beforeConnect`,
    );
  }
  for (const kind of /** @type {const} */ (['timer', 'counter'])) {
    const list = values[`${kind}s`] ?? [];
    if (
      !Array.isArray(list) ||
      !list.every((each) => typeof each === 'string' || isDeclaration(kind, each))
    ) {
      throw new UsageError(
        `${path}: export ${kind}s as a list of names, such as ['chat'], or of { name, role } with the role ${ROLES[kind].slice(0, 3).join(' or ')}`,
      );
    }
  }
  const hookTimer = functions.includes('beforeConnect') ? [BEFORE_CONNECT] : [];
  const metrics = declareMetrics({ ...values, timers: [...(values.timers ?? []), ...hookTimer] });
  const namesOf = (/** @type {string} */ kind) =>
    metrics.filter((each) => each.kind === kind).map(({ name }) => name);
  return {
    ...file,
    description: String(values.description ?? ''),
    /** @type {Record<string, unknown>} */
    defaults: values.defaults ?? {},
    needs: [values.needs ?? []].flat().map(String),
    credentials: [values.credentials ?? []].flat().map(String),
    metrics,
    timers: namesOf('timer'),
    counters: namesOf('counter'),
    acts: functions.includes('default'),
    mayBatch: Boolean(values.mayBatch),
    isInStep: Boolean(values.inStep),
    watchesMemory: Boolean(values.watchMemory),
  };
}

/**
 * @param {keyof ROLES} kind
 * @param {any} given
 */
function isDeclaration(kind, given) {
  const isOneOf = (/** @type {unknown} */ value, /** @type {readonly unknown[]} */ known) =>
    value === undefined || known.includes(value);
  return (
    typeof given?.name === 'string' &&
    isOneOf(given.role, ROLES[kind]) &&
    isOneOf(given.unit, kind === 'timer' ? ['ms'] : ['count', 'bytes']) &&
    typeof (given.says ?? '') === 'string'
  );
}
