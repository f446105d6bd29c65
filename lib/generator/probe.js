/** Probes the server with the protocol that was asked for and, if that gets nowhere, with the others that we know. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, toFailure } from '../base/errors.js';
import { STILL_STARTING } from '../net/wire.js';
import { bundledNames, findModule, importModule } from '../plan/modules.js';
import { loadProtocol } from '../protocols/declared/load.js';

/** @typedef {import('../protocols/protocol.js').Protocol} Protocol */
/** @typedef {Parameters<Protocol['probe']>} ProbeArguments */

const RETRY_MS = 250;
const GUESS_TIMEOUT_MS = 1500;
/** How a server of another protocol may take a request. A refusal or a wrong certificate says nothing of that. */
const NOT_UNDERSTOOD =
  /^(HTTP_(200|400|404|426)|NOT_SOCKET_IO|TRANSPORT_REFUSED|TIMEOUT|CLOSED|ECONNRESET|MALFORMED|SERVER_DISCONNECT)$/;

/**
 * @param {Pick<Protocol, 'probe'>} protocol
 * @param {import('../plan/modules.js').ModuleFile} file
 * @param {ProbeArguments} args
 * @throws {Failure} with the real cause
 */
export async function probeServer(protocol, file, ...[config, spec, login]) {
  for (const deadline = performance.now() + spec.patienceMs; ; await sleep(RETRY_MS)) {
    /** @type {Failure | undefined} the probe goes on after a login that is only slow */
    let failure;
    /** @type {ProbeArguments[2]} */
    const watched = login && ((client) => login(client).catch((error) => Promise.reject((failure = error))));
    const probed = await protocol
      .probe(config, { ...spec, patienceMs: 0 }, watched)
      .catch((error) => void (failure = toFailure('connect', error)));
    const other = failure && NOT_UNDERSTOOD.test(failure.code) && (await recognise(file, config, spec));
    if (other) {
      const message = `the server speaks ${other.title}, so give --protocol=${other.name}`;
      throw new Failure('connect', 'WRONG_PROTOCOL', message);
    }
    if (probed) return probed;
    if (!STILL_STARTING.test(String(failure?.code)) || performance.now() > deadline) throw failure;
  }
}

/**
 * A server speaks a protocol if it completes that protocol's login, or refuses it in that protocol's own words.
 * @param {import('../plan/modules.js').ModuleFile} asked
 * @param {ProbeArguments[0]} config
 * @param {ProbeArguments[1]} spec
 */
async function recognise(asked, config, spec) {
  const quiet = { ...config, timeoutMs: GUESS_TIMEOUT_MS, notify() {} };
  const others = bundledNames('protocol').map((name) => findModule('protocol', name));
  const tries = others
    .filter(({ path }) => path !== asked.path)
    .map(async (file) => {
      const module = await importModule(file);
      /** @type {Pick<Protocol['traits'], 'title' | 'hints'>} */
      const { title, hints = [] } = module.traits ?? module;
      const isOwn = (/** @type {string} */ code) =>
        !NOT_UNDERSTOOD.test(code) && hints.some(({ codes }) => codes.includes(code));
      let speaks = false;
      /** @type {ProbeArguments[2]} */
      const login = (client) =>
        client.login('signalbench-probe').then(
          () => (speaks = true),
          ({ code }) => (speaks = isOwn(code)),
        );
      const { probe } = await loadProtocol(file);
      await probe(quiet, { ...spec, patienceMs: 0, isAnonymous: false }, login);
      return speaks ? { name: file.name, title } : Promise.reject();
    });
  return Promise.any(tries).catch(() => null);
}
