import { cases as answers } from './answers.js';
import { cases as blame } from './blame.js';
import { cases as blind } from './blind.js';
import { cases as diagnoses } from './diagnoses.js';
import { cases as experiments } from './experiments.js';
import { openLab } from './lab.js';
import { cases as messages } from './messages.js';

export const CASES = [...messages, ...blame, ...answers, ...diagnoses, ...experiments, ...blind];

/**
 * @param {import('./lab.js').Case} planted
 * @returns {Promise<'right' | 'cannot tell'>} rejects on a wrong verdict
 */
export async function tryCase({ check }) {
  const lab = openLab();
  try {
    return (await check(lab)) ?? 'right';
  } finally {
    await lab.close();
  }
}
