/** What a protocol declares, held against what the scenario needs. */
import { UsageError } from '../base/errors.js';
import { readExports } from './modules.js';

/**
 * @param {import('./modules.js').ModuleFile} file
 * @param {{ name: string, needs: string[] }} scenario
 */
export async function describeProtocol(file, scenario) {
  const { values } = await readExports(file, ['traits', 'packages']);
  const { traits, packages = [] } = /** @type {import('../protocols/protocol.js').Protocol} */ (values);
  const lacking = scenario.needs.filter((need) => !traits.has.includes(need));
  if (lacking.length > 0) {
    throw new UsageError(
      `The ${scenario.name} scenario needs ${lacking.join(' and ')}, which ${traits.title} does not have; choose another --scenario`,
    );
  }
  return { file, traits, packages };
}
