/** The process in which a user's module is first loaded. It answers with the exports, or with what went wrong. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeException } from '../base/errors.js';
import { exportsOf, importModule } from './modules.js';

/** @type {any[]} */
const [{ path, wanted }] = await once(process, 'message');
const answer = /** @type {(message: object) => void} */ (process.send?.bind(process));
delete process.send;

/** @param {unknown} error */
const fail = (error) => answer({ fault: describeException(error, path) });
process.on('uncaughtException', fail);
process.once('beforeExit', () => fail('its top level awaits something that can never come'));
process.on('exit', (code) => fail(new Error(`its top level calls process.exit(${code})`)));

importModule({ path }).then(async (module) => {
  // Node finds only some of a CommonJS parser's exports by name.
  const { functions, values } = exportsOf({ ...(module.default?.Encoder && module.default), ...module });
  // A timer that throws at once is the top level's fault too.
  await sleep(1);
  answer({
    exports: {
      functions,
      values: Object.fromEntries(wanted.map((/** @type {string} */ name) => [name, values[name]])),
    },
  });
}, fail);
