/** A scenario's `beforeConnect`: what it is called with, and how its result reaches a client or the probe. */
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, describeException, withDeadline } from '../base/errors.js';
import { VERSION } from '../base/product.js';
import { explainPage } from '../net/client-certificate.js';
import { Cookies } from '../net/cookies.js';
import { requestOn } from '../net/request.js';
import { STILL_STARTING, Wire, httpFailure } from '../net/wire.js';
import { secretsInRequest, textsIn } from './secrets.js';

/** @typedef {import('../public.js').Grant} Grant */
/** @typedef {import('../public.js').Visitor} Visitor */
/** @typedef {Pick<import('./context.js').ShardContext, 'scenario' | 'spec'>} Shard */

const STAGE = 'beforeConnect';
const PARTS = ['headers', 'auth', 'query', 'credential'];
const RETRY_MS = 250;

/**
 * Runs the hook for a client that has yet to connect.
 * @param {import('./context.js').ShardContext} shard
 * @param {import('../protocols/client.js').Client} client
 * @param {number} index
 * @returns {Promise<number>} how long it took
 */
export async function prepareClient(shard, client, index) {
  const startedAt = performance.now();
  const { wire, identity, config } = client;
  client.grant = await callHook(
    shard,
    wire,
    { index, identity, room: client.plannedRoom },
    config.credentials,
  );
  if (client.ended) throw client.ended.at(STAGE);
  return performance.now() - startedAt;
}

/**
 * Runs the hook for the probe, unless that would spend an identity which a client needs.
 * @param {Shard} shard
 * @param {import('../protocols/client.js').ClientConfig} config
 * @param {import('../protocols/protocol.js').ProbeSpec} spec
 * @returns {Promise<import('../protocols/protocol.js').ProbeSpec>}
 */
export async function prepareProbe(shard, config, spec) {
  if (!shard.scenario.beforeConnect || spec.isAnonymous) return spec;
  const renewIdentity = () => identifyProbe(shard, config, spec);
  return { ...spec, identity: await renewIdentity(), renewIdentity };
}

/**
 * The probe's connections all share the cookies that the hook gets.
 * @param {Shard} shard
 * @param {import('../protocols/client.js').ClientConfig} config
 * @param {import('../protocols/protocol.js').ProbeSpec} spec
 * @returns {Promise<import('../public.js').Identity>}
 */
async function identifyProbe(
  shard,
  { route, credentials, timeoutMs },
  { identity, patienceMs, room = null },
) {
  for (const deadline = performance.now() + patienceMs; ; await sleep(RETRY_MS)) {
    route.cookies = new Cookies();
    const wire = new Wire(route);
    try {
      const called = callHook(shard, wire, { index: -1, identity, room }, credentials);
      const grant = await withDeadline(called, timeoutMs, STAGE);
      /** @type {(part: keyof Grant) => any} */
      const merge = (part) => [part, { ...identity[part], ...grant[part] }];
      return { ...identity, ...Object.fromEntries(/** @type {(keyof Grant)[]} */ (PARTS).map(merge)) };
    } catch (error) {
      if (!(error instanceof Failure))
        throw new Failure('scenario', 'EXCEPTION', describeException(error, shard.spec.scenario.path));
      if (!STILL_STARTING.test(error.code) || performance.now() > deadline) throw wire.explain(error);
    } finally {
      wire.cut();
    }
  }
}

/**
 * @param {Shard} shard
 * @param {Wire} wire
 * @param {Pick<Visitor, 'index' | 'identity' | 'room'>} who
 * @param {import('../protocols/client.js').Credentials} common what the flags give every client
 */
async function callHook({ scenario, spec }, wire, who, common) {
  const headers = { ...common.headers, ...who.identity.headers };
  const result = await scenario.beforeConnect?.({
    ...who,
    identity: { ...who.identity, credential: { ...common.credential, ...who.identity.credential } },
    url: wire.route.url.origin,
    request: (target, options) => request(wire, headers, target, options),
  });
  // An answer such as a redirect was for the hook to judge, and explains no later failure.
  wire.problem = null;
  wire.rest();
  wire.route.hide?.(textsIn(result), true);
  return checkGrant(result, spec.ungrantable);
}

/**
 * @param {Wire} own
 * @param {Record<string, string>} serverHeaders are for the server alone, and go to no other origin
 * @param {string} target
 * @param {Parameters<Visitor['request']>[1]} [options]
 */
async function request(own, serverHeaders, target, { method, headers = {}, form, json, body } = {}) {
  const url = new URL(target, own.route.url);
  if (!/^https?:$/.test(url.protocol)) throw new TypeError('request needs a path, or an http or https URL');
  const isServer = url.origin === own.route.url.origin;
  const wire = isServer ? own : own.branch(url);
  const [type, content] = form
    ? ['application/x-www-form-urlencoded', String(new URLSearchParams(form))]
    : json === undefined
      ? [undefined, body]
      : ['application/json', JSON.stringify(json)];
  own.route.hide?.(secretsInRequest(url, headers, content));
  const all = {
    'user-agent': `signalbench/${VERSION}`,
    ...(content !== undefined && { origin: own.route.url.origin }),
    ...(type && { 'content-type': type }),
    ...(isServer && serverHeaders),
    ...headers,
  };
  method ??= content === undefined ? 'GET' : 'POST';
  const answer = await requestOn(wire, url, { method, headers: all, body: content })
    .catch((error) => Promise.reject(error instanceof Failure ? error.at(STAGE) : error))
    .finally(() => isServer || wire.cut());
  if (answer.status < 400) return answer;
  const detail = `${method} ${isServer ? '' : url.origin}${url.pathname}`;
  throw (explainPage(wire.route, answer) ?? httpFailure(answer.status, detail, answer.text)).at(STAGE);
}

/**
 * The messages name no value, since each may be a secret.
 * @param {any} result
 * @param {Record<string, string>} ungrantable
 * @returns {Grant}
 */
function checkGrant(result, ungrantable) {
  const isPlain = (/** @type {any} */ value) => value?.constructor === Object;
  const grant = result ?? {};
  if (
    !isPlain(grant) ||
    Object.entries(grant).some(([part, value]) => !PARTS.includes(part) || !isPlain(value ?? {}))
  )
    throw new TypeError(
      `beforeConnect must return nothing, or an object of objects named ${PARTS.join(', ')}`,
    );
  for (const part of PARTS) {
    if (grant[part] && ungrantable[part])
      throw new TypeError(
        `beforeConnect returned ${part}, but ${ungrantable[part]}; return headers or query`,
      );
    const [name] = Object.entries(grant[part] ?? {}).find(([, value]) => value == null) ?? [];
    if (name) throw new TypeError(`beforeConnect returned no value for ${part}.${name}`);
  }
  const headers = Object.entries(grant.headers ?? {}).map(([name, value]) => {
    validateHeaderName(name);
    validateHeaderValue(name, String(value));
    return [name.toLowerCase(), String(value)];
  });
  return { ...grant, headers: Object.fromEntries(headers) };
}
