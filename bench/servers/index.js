/** The planted faults: a load that brings each out, and the diagnosis that is right. */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const MESSAGES = { scenario: 'broadcast', n: 20, roomSize: 5, messageRate: 8, duration: '4s' };

export const PLANTED = [
  plant('scan', MESSAGES, 'cpu', 'isBanned'),
  plant('blocking', { n: 50 }, 'blocking', 'checkLicence'),
  plant('pool', { n: 50, c: 10 }, 'waiting'),
  plant('garbage', { ...MESSAGES, n: 10, messageRate: 2 }, 'gc', 'copyState'),
  plant(
    'leak',
    { scenario: 'churn', n: 20, roomSize: 5, stay: '500ms', duration: '8s' },
    'none',
    'rememberVisitor',
  ),
  plant('healthy', MESSAGES, 'none'),
];

/**
 * @param {string} name
 * @param {Record<string, string | number>} load options of `run`
 * @param {import('../../lib/public.js').Diagnosis['cause']} cause
 * @param {string} [culprit] the function at fault
 */
function plant(name, load, cause, culprit) {
  const path = fileURLToPath(new URL(`./${name}.js`, import.meta.url));
  const lines = readFileSync(path, 'utf8').split('\n');
  const line = 1 + lines.findIndex((text) => text.startsWith(`function ${culprit}(`));
  const options = { ...load, serverCmd: `"${process.execPath}" "${path}"`, profile: true };
  return {
    name,
    path,
    options,
    cause,
    /**
     * @param {import('../../lib/public.js').TrialSummary} trial
     * @returns {boolean} whether its diagnosis names the cause, and the function and line where there is one
     */
    isFoundIn({ diagnosis }) {
      if (diagnosis?.cause !== cause || diagnosis.leak.length > 0 !== (name === 'leak')) return false;
      const [top] = diagnosis.functions;
      return (
        !culprit || (top?.name === culprit && top.line === line && Boolean(top.file?.endsWith(`${name}.js`)))
      );
    },
  };
}
