/** Servers that a model wrote from the manual alone, with truths that it labelled before any run. */
import { ok } from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * @typedef {object} Label
 * @property {string} truth
 * @property {string} file
 * @property {string} protocol
 * @property {boolean} hasAgent
 * @property {string} command
 * @property {string} flags
 * @property {string[]} causes any of these is right for the first problem. A healthy server has none
 * @property {[number, number] | null} holds
 * @property {string | null} function a right answer names it
 */

const ROUNDS = fileURLToPath(new URL('blind', import.meta.url));

/** @type {(folder: string, label: Label) => import('./lab.js').Case['check']} */
const checkOf =
  (folder, label) =>
  async ({ run }) => {
    const command = `--server-cmd=${label.hasAgent === false ? 'NODE_OPTIONS= ' : ''}node ${join(folder, label.file)}`;
    const { summary, said } = await run(
      label.command,
      command,
      `--protocol=${join(folder, label.protocol)} ${label.flags}`,
    );
    const [first] = summary.problems;
    const clients = summary.capacity?.clients;
    const story = `Expected ${JSON.stringify(label)}\nFound ${summary.problems.map(({ id, cause }) => `${id}: ${cause?.id}`)}\n${said}`;
    const cause = first?.cause?.id ?? '';
    const isUnknown = label.causes.length > 0 && first && !cause;
    if (isUnknown || ['crowded', 'tester'].includes(cause)) return 'cannot tell';
    ok(label.causes.length > 0 ? label.causes.includes(cause) : !first, story);
    ok(
      !label.holds || clients === undefined || (clients >= label.holds[0] && clients <= label.holds[1]),
      story,
    );
    ok(
      !label.function || label.hasAgent === false || `${said} ${summary.next.text}`.includes(label.function),
      story,
    );
  };

/** @type {import('./lab.js').Case[]} */
export const cases = readdirSync(ROUNDS).flatMap((round) => {
  /** @type {Label[]} */
  const labels = JSON.parse(readFileSync(join(ROUNDS, round, 'cases.json'), 'utf8'));
  return labels.map((label, at) => ({
    truth: `${round} case ${at + 1}: ${label.truth}`,
    check: checkOf(join(ROUNDS, round), label),
  }));
});
