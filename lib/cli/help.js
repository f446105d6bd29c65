/** The parts of the help that are more than a list of flags. Loaded only for help or completion. */
import { bundledNames, findModule } from '../plan/modules.js';
import { describeScenario } from '../plan/scenario.js';
import { TWEAKS } from '../plan/tweak-specs.js';

/**
 * yargs lays out text with tabs in it as columns.
 * @param {string} title
 * @param {string[][]} rows
 */
const table = (title, rows) =>
  `${title}:\n${rows.map(([name, text]) => `  ${name}\t  ${text}`).join('\n')}\n`;

/** @returns {Promise<Record<string, string>>} what a flag may name, by that flag */
export async function listChoices() {
  const scenarios = await Promise.all(
    bundledNames('scenario').map(async (name) => [
      name,
      (await describeScenario(findModule('scenario', name))).description,
    ]),
  );
  const tweaks = Object.entries(TWEAKS).map(([name, { does, givesUp }]) => [
    name,
    `${does}. Gives up: ${givesUp}`,
  ]);
  return { scenario: table('Scenarios', scenarios), tweak: table('Tweaks', tweaks) };
}

/**
 * @param {string} flag
 * @returns {string[]} the bundled modules that it may name
 */
export function valuesOf(flag) {
  if (flag === 'scenario' || flag === 'protocol') return bundledNames(flag);
  return flag === 'tweak' ? Object.keys(TWEAKS) : [];
}
