/** What a judgement holds against a trial, in words. */
import { formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { describeCause } from '../../analysis/findings/causes.js';

/** @typedef {import('../../analysis/measure/trial.js').TrialAnalysis} TrialAnalysis */
/** @typedef {import('../../analysis/judge/problems.js').Breach} Breach */

/** @type {Record<string, string>} */
const SIDES = {
  server: "the server's side",
  tester: "the tester's side",
  proxy: 'the way to the server',
  network: 'the network',
  setup: 'the set-up',
};

/** @param {string} clause */
export const toSentence = (clause) => `${clause[0].toUpperCase()}${clause.slice(1)}.`;

/**
 * @param {Breach} breach
 * @param {TrialAnalysis} trial
 * @returns {{ headline: string, why: string }} a clause that says what broke, and the sentences that follow it
 */
export function describeBreach(breach, { summary, stored, header, racedRosters }) {
  const { clients, messages, rosters } = summary;
  const cause = breach.cause ? describeCause(breach.cause, stored, header) : '';
  const ofExpected = (/** @type {number | undefined} */ count) =>
    `${formatNumber(count)} of ${formatNumber(messages?.expected)} expected deliveries`;
  const waited = formatMs(Math.max(0, ...stored.drains.map(({ waitedMs }) => waitedMs)));
  switch (breach.kind) {
    case 'stopped':
      return {
        headline: `the trial ended early with ${breach.error.code}`,
        why: `${breach.error.message} ${breach.error.hint}`,
      };
    case 'frozen':
      return {
        headline: `the server stopped answering for ${formatMs(breach.stillMs)}`,
        why: 'Its event loop stood still for that long. Look for a blocking call, a long loop or a stopped process.',
      };
    case 'errors': {
      const { code, stage, side, message, hint } = breach.error;
      const outcomes = [
        clients.failed && `${formatNumber(clients.failed)} failed`,
        clients.dropped && `${formatNumber(clients.dropped)} dropped`,
      ];
      return {
        headline: `of ${formatCount(clients.asked, 'client')}, ${outcomes.filter(Boolean).join(' and ')}`,
        why: `Most often it was ${code} at the ${stage} stage, on ${SIDES[side]}: ${message.replace(/\.?$/, '.')} ${hint}`,
      };
    }
    case 'backlog':
      return {
        headline: `${ofExpected(messages?.queued)} were still queued after ${waited} of waiting`,
        why: `They were still arriving, so they are not counted as lost. ${describePace(summary)} ${cause}`,
      };
    case 'loss': {
      const wait =
        stored.drains.length > 0
          ? `They had not come after ${waited} of waiting, and nothing more was arriving. `
          : '';
      return {
        headline: `${ofExpected(messages?.lost)} (${formatShare(messages?.lossRate)}) were lost`,
        why: cause || `${wait}Look for a listener, a limit or a queue in the server that drops messages.`,
      };
    }
    case 'rosters':
      return {
        headline: `${formatNumber(rosters?.wrong)} of ${formatCount(Number(rosters?.checked), 'checked roster')} ended up wrong`,
        why:
          rosters?.wrong === racedRosters
            ? 'An update overtook the list that a login brings, as it can on the stock server. Real clients repair that by announcing themselves again, so it does not fail the run.'
            : `Those clients do not know who is in their room. ${cause}`,
      };
    case 'threshold': {
      const { threshold, value } = breach;
      if (value === null) return { headline: `there was no data for ${threshold.expression}`, why: '' };
      return {
        headline: `${threshold.expression} was broken, with ${UNITS[threshold.unit].format(value)}`,
        why: `${breach.cause?.id === 'busy' ? describePace(summary) : ''} ${cause}`,
      };
    }
  }
}

/**
 * What was asked against what was achieved, in deliveries where they are counted and otherwise in sends.
 * @param {import('../../public.js').TrialSummary} summary
 */
export function describePace({ rates }) {
  const [what, { asked, achieved }] = rates.deliveries.asked
    ? ['deliveries', rates.deliveries]
    : ['sends', rates.messages];
  return asked && achieved !== null
    ? `${formatNumber(asked)} ${what} a second were asked for, and ${formatNumber(achieved)} achieved.`
    : '';
}

/** @param {(string | false | null | undefined)[]} sentences */
export const joinSentences = (...sentences) => sentences.filter(Boolean).join(' ').replace(/ +/g, ' ').trim();
