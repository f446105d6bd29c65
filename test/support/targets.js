import { once } from 'node:events';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import { diagnoseTrial } from '../../lib/analysis/judge/diagnosis.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { SCHEMAS } from '../../lib/record/schema.js';
import { openTarget } from '../../lib/target/target.js';
import { ROOT, tempPath } from './harness.js';

export const WS_SERVER = join(ROOT, 'test/support/ws-server.cjs');

/** The diagnosis of a profile, in a trial where the clients saw nothing but what is given. */
export function diagnoseProfile(
  profile,
  { isTesterLimited = false, isLeak = false, joinsMs, ...figures } = {},
  params = {},
) {
  const trial = {
    stored: { profile, params, target: { url: 'http://127.0.0.1:1' } },
    header: { metrics: [], protocol: { joinRoundTrips: 4 } },
    figures: { latencyMs: {}, generator: {}, errors: [], ...figures },
  };
  return diagnoseTrial(trial, { isTesterLimited, isLeak, joinsMs });
}

/** A trial's server without any load, which lasts until the test ends. */
export async function target(t, options) {
  const plan = await buildPlan('run', options);
  const notices = [];
  const notify = (text) => notices.push(text);
  const opened = await openTarget({
    plan,
    params: plan.variants[0],
    logPath: tempPath('server.log'),
    notify,
  });
  for (const outcome of [opened.ready, opened.died]) outcome.catch(() => {});
  t.after(() => opened.stop());
  return { ...opened, notices };
}

/** Connects to ws-server.cjs. Each call of the result is one message and its answer. */
export async function talkTo(t, { ready }) {
  const socket = new WebSocket((await ready).origin.replace('localhost', '127.0.0.1'));
  t.after(() => socket.on('error', () => {}).terminate());
  await once(socket, 'open');
  return async (times = 1) => {
    let answer;
    for (let left = times; left > 0; left--) {
      socket.send('?');
      [answer] = await once(socket, 'message');
    }
    return JSON.parse(answer);
  };
}

/** Ends a target's profile, and diagnoses it as the stored record would have it. */
export async function diagnose({ saveProfile }, summary = {}) {
  const profile = SCHEMAS.profile.parse(JSON.parse(JSON.stringify(await saveProfile(tempPath('profile')))));
  return diagnoseProfile(profile, summary);
}
