/** The trials of `forecast`, one at a time, each chosen from those before it. */
import { FORECAST_COUNTS, countsUpTo } from '../../plan/forecast.js';
import { parseThresholds } from '../../plan/thresholds.js';
import { canProfile } from '../judge/remedy.js';
import { judgeTrial } from '../judge/trial.js';
import { FORECAST } from '../rules.js';
import { progressOf } from '../search/capacity.js';
import { checkModel } from './check.js';
import { gather, isCarried, isHeldUp, readTrial } from './readings.js';
import { fitTraffic, paceFor } from './traffic.js';

/** @typedef {import('../search/search.js').Next} Next */
/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */
/** @typedef {(clients: number, pace?: number, more?: Partial<Next>) => Generator<Next, JudgedTrial>} Attempt */

/**
 * @param {import('../../record/stored-run.js').StoredRun} run it gains a trial after each yield
 * @returns {Generator<Next>}
 */
export function* forecastTrials({ header, trials }) {
  const [asked] = header.variants;
  const thresholds = parseThresholds(header.thresholds, header.scenario).absolute;
  /** @type {JudgedTrial[]} */
  const tried = [];
  /** @type {Attempt} */
  function* attempt(connections, pace = 1, more = {}) {
    const messageRate =
      asked.messageRate &&
      (pace === 1 ? asked.messageRate : Number((pace * asked.messageRate).toPrecision(3)));
    yield { params: { ...asked, connections, messageRate }, variant: 0, ...more };
    tried.push(judgeTrial(trials[trials.length - 1], header, thresholds));
    return tried[tried.length - 1];
  }

  // The load as it was asked for. Where a count fails, the counts end below it.
  const steps = () => progressOf(tried, header).steps;
  const stepAt = (/** @type {number} */ clients) => steps().find((step) => step.clients === clients);
  let counts = countsUpTo(Number(header.ceiling?.clients), asked);
  for (let at = 0; at < counts.length; at++) {
    while (!stepAt(counts[at])?.isSettled) yield* attempt(counts[at]);
    const outcome = stepAt(counts[at])?.outcome;
    if (outcome === 'void') return;
    const held = gather(tried, steps()).plain.at(-1)?.clients;
    if (outcome === 'failed') [counts, at] = [countsUpTo(held ?? counts[at] / 2, asked), -1];
  }
  const { plain } = gather(tried, steps());
  if (plain.length < FORECAST_COUNTS) return;

  const top = plain[plain.length - 1];
  const isPaced = Boolean(top.steady?.sends && asked.messageRate);
  /** @type {(clients: number) => Partial<Next>} a server that stays up is warm already */
  const warm = (clients) => (header.conditions.isFresh ? { warmUp: clients } : {});
  /** @type {Attempt} */
  const faster = (clients, pace) => attempt(clients, pace, { role: 'pace', ...warm(clients) });
  const busy = isPaced ? yield* findBusyPace(top, paceFor(plain, asked.connections), faster) : top;
  if (!busy || top.joining.cpuSeconds === null) return;
  if (busy === top) yield* faster(top.clients, 1);

  // The same traffic from fewer and fewer clients. What then gets cheaper is work for everyone online.
  const { traffic } = fitTraffic(plain, 'steady');
  let isProfiled = canProfile(top.trial);
  let pace = busy.pace * Math.min(1, FORECAST.profiledCores / Number(busy.busiestCores));
  /** @param {import('./readings.js').Reading[]} readings */
  function* descend(readings) {
    for (const { clients } of readings.toReversed()) {
      for (let tries = 0; tries < FORECAST.mostPaces; tries++) {
        const own = isPaced ? (pace * traffic(top.clients)) / traffic(clients) : 1;
        const trial = yield* attempt(clients, own, { role: 'growth', isProfiled, ...warm(clients) });
        // A heap in the server's own metrics does not show that the agent is there.
        if (trial.stored.end?.failure?.code === 'NO_AGENT') isProfiled = false;
        else if (isCarried(trial) || !isPaced) break;
        else pace /= FORECAST.paceStep.back;
      }
    }
  }
  const isFaster = isPaced && pace > FORECAST.paceStep.least;
  yield* descend(plain);
  if (isProfiled && isFaster) yield* attempt(top.clients, 1, { role: 'profile' });
  // Another program may have disturbed a trial, and a real change shows again.
  const checks = checkModel(gather(tried, steps()));
  if (checks.some(({ figure, passed }) => !passed && figure.endsWith('.cpu')))
    yield* descend(plain.slice(-2));
}

/**
 * A message costs a busy server far less than an idle one, so the clients send faster until it is busy.
 * @param {import('./readings.js').Reading} top
 * @param {number} wanted the pace at which they make the target's traffic
 * @param {Attempt} faster
 * @returns {Generator<Next, import('./readings.js').Reading | null>} the fastest that it kept up with; null if
 *   something other than its CPU stops it short of the target's traffic
 */
function* findBusyPace(top, wanted, faster) {
  let [best, failed] = [top, Infinity];
  for (let tries = 0; tries < FORECAST.mostPaces; tries++) {
    const room = best.busiestCores === null ? wanted / best.pace : FORECAST.busyCores / best.busiestCores;
    let pace = best.pace * Math.min(room, FORECAST.paceStep.most);
    if (pace >= failed)
      pace = best.pace < wanted && wanted < 0.99 * failed ? wanted : Math.sqrt(best.pace * failed);
    const isLastStep = best.pace < 0.99 * wanted && pace >= 0.99 * wanted;
    if (pace < FORECAST.paceStep.least * best.pace && !isLastStep) break;
    const trial = yield* faster(top.clients, pace);
    if (isCarried(trial)) best = readTrial(trial);
    else if (pace <= wanted && isHeldUp(trial)) return null;
    else failed = pace;
  }
  return best;
}
