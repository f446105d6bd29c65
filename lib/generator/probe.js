/** Probes the server with the protocol that was asked for and, if that gets nowhere, with the others that we know. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, toFailure, withDeadline } from '../base/errors.js';
import { STILL_STARTING } from '../net/wire.js';
import { bundledNames, findModule, importModule } from '../plan/modules.js';
import { loadProtocol } from '../protocols/declared/load.js';
import { describeHeard } from '../protocols/heard.js';

/** @typedef {import('../protocols/protocol.js').Protocol} Protocol */
/** @typedef {import('../protocols/client.js').Client} Client */
/** @typedef {Parameters<Protocol['probe']>} ProbeArguments */

const RETRY_MS = 250;
const GUESS_TIMEOUT_MS = 1500;
/** Long enough for a cold start, and short enough to answer within 15 s. A long `--timeout` adds to it. */
export const firstLoginMs = (/** @type {number} */ timeoutMs) => Math.max(8000, timeoutMs / 4);
/** WebSocket's codes for a protocol error, and for data of the wrong type or form. */
const REJECTED_AS_UNREADABLE = /^the server closed the WebSocket with code 100[237]\b/;
/** How a server of another protocol may take a request. A refusal or a wrong certificate says nothing of that. */
const NOT_UNDERSTOOD =
  /^(HTTP_(200|400|404|426)|NOT_SOCKET_IO|TRANSPORT_REFUSED|TIMEOUT|CLOSED|ECONNRESET|MALFORMED|SERVER_DISCONNECT|WRONG_PROTOCOL)$/;

/**
 * @param {Pick<Protocol, 'probe'>} protocol
 * @param {import('../plan/modules.js').ModuleFile} file
 * @param {ProbeArguments} args
 * @throws {Failure} with the real cause
 */
export async function probeServer(protocol, file, ...[config, spec, login]) {
  for (const deadline = performance.now() + spec.patienceMs; ; await sleep(RETRY_MS)) {
    /** @type {ReturnType<typeof recognise> | undefined} */
    let guess;
    const refuseOthers = async () => {
      const other = await (guess ??= recognise(file, config, spec));
      if (!other) return;
      const message = `the server speaks ${other.title}, so give --protocol=${other.name}`;
      throw new Failure('protocol', 'WRONG_PROTOCOL', message);
    };
    const limitMs = firstLoginMs(config.timeoutMs);
    /** @type {ProbeArguments[2]} */
    const checked =
      login && !spec.hasLoggedIn
        ? (client) => checkLogin(client, login, { name: file.name, limitMs, onSlow: refuseOthers })
        : login;
    try {
      return await protocol.probe(config, { ...spec, patienceMs: 0 }, checked);
    } catch (error) {
      const failure = toFailure('connect', error);
      if (NOT_UNDERSTOOD.test(failure.code)) await refuseOthers();
      if (!STILL_STARTING.test(failure.code) || performance.now() > deadline) throw failure;
    }
  }
}

/**
 * Sees one login to its end, on a server that has not let anyone in yet.
 * @param {Client} client
 * @param {NonNullable<ProbeArguments[2]>} login
 * @param {{ name: string, limitMs: number, onSlow: () => Promise<void> }} how `name` is the protocol's
 */
async function checkLogin(client, login, { name, limitMs, onSlow }) {
  const { timeoutMs: slowMs, notify } = client.config;
  client.config = { ...client.config, timeoutMs: limitMs };
  const entering = withDeadline(login(client), limitMs, 'auth');
  try {
    await withDeadline(entering, slowMs, 'auth').catch(async (error) => {
      if (error.code !== 'TIMEOUT') throw error;
      await Promise.race([entering, onSlow().then(() => entering)]);
      notify(`The probe's login got ${error.message}; going on.`);
    });
  } catch (error) {
    const { stage, code, message } = toFailure('auth', error);
    const isUnanswered = code === 'TIMEOUT';
    if (!isUnanswered && !REJECTED_AS_UNREADABLE.test(message)) throw error;
    const what = isUnanswered ? `got ${message}` : `ended when ${message}`;
    throw new Failure(
      stage,
      'WRONG_PROTOCOL',
      `one client connected, but its ${name} login ${what}. ${describeHeard(client)}`,
    );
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
