/** Finds out how to talk to a server, and whether one client can, before any load. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, toFailure, withDeadline } from '../../base/errors.js';
import { describeHeard } from '../heard.js';
import { otherParsers, parserMismatch } from './parser.js';
import { requestOn } from '../../net/request.js';
import { createTraffic } from '../../net/traffic.js';
import { requestHeaders } from '../../net/upgrade.js';
import { STILL_STARTING, Wire, httpFailure } from '../../net/wire.js';

/** @typedef {import('./socket.js').Dialect} Dialect */
/** @typedef {import('../client.js').ClientConfig} Config */
/**
 * @typedef {import('../protocol.js').ProbeSpec & {
 *   Client: typeof import('./client.js').SocketIoClient,
 *   login: ((client: import('../client.js').Client) => Promise<unknown>) | null,
 * }} ProbeSpec
 */

const PROBE_TIMEOUT_MS = 5000;
/** A bare Socket.IO server never answers a path that is not its own, so a guess gets less time. */
const GUESS_TIMEOUT_MS = 1500;
const RETRY_MS = 250;
/** @type {import('../protocol.js').Manners} */
const OF_BUNDLED = { answersPings: true, knocked: 'HTTP_400' };
/** A redirect to a login page is one too. */
const REFUSALS = ['HTTP_302', 'HTTP_303', 'HTTP_401', 'HTTP_403', 'HANDSHAKE_REFUSED'];
/** Generations 1 and 2 put its length first, as text or as bytes. */
const HANDSHAKE = /^(\d+:|\0[\0-\t]+\ufffd)?0\{.*?"sid":\s*"([^"]+)"/;
/** How a connection ends whose first packet one side cannot read. */
const UNREAD = /^(CLOSED|MALFORMED|HTTP_400|ECONNRESET|EPIPE)$/;
/** How a WebSocket of another protocol takes a client that waits for the handshake. */
const NO_HANDSHAKE = /^(TIMEOUT|VERSION_MISMATCH)$/;
/** @param {Failure} failure no other path, transport or generation would do better */
const isFinal = ({ stage, code }) =>
  stage !== 'connect' || /^(HANDSHAKE_REFUSED|PARSER_MISMATCH)$|^(PROXY|CLIENT_CERT)_/.test(code);

/**
 * @param {Config} shared
 * @param {ProbeSpec} spec
 * @returns {Promise<{ dialect: Dialect, notices: string[] }>}
 * @throws {Failure} with the real cause
 */
export async function probeSocketIo(shared, spec) {
  const { bundledSocketIo: socketIo, transport } = spec;
  if (socketIo) {
    const compression = transport === 'polling' ? undefined : null;
    const dialect = { socketIo, transport, compression, path: '/socket.io', namespace: '/', ...OF_BUNDLED };
    return { dialect, notices: [] };
  }
  for (const deadline = performance.now() + spec.patienceMs; ; await sleep(RETRY_MS)) {
    try {
      return await probePaths(shared, spec);
    } catch (/** @type {any} */ error) {
      if (!STILL_STARTING.test(error.code) || performance.now() > deadline) throw error;
    }
  }
}

/**
 * @param {Config} shared
 * @param {ProbeSpec} spec
 */
async function probePaths(shared, spec) {
  const config = {
    ...shared,
    traffic: createTraffic(),
    isFast: false,
    timeoutMs: Math.min(shared.timeoutMs, PROBE_TIMEOUT_MS),
  };
  const { path, namespace, urlPath } = spec.endpoint;
  // A path in the URL may be a proxy's prefix, the Socket.IO path, a namespace or just a page.
  const paths = path ? [path] : [...(urlPath ? [`${urlPath}/socket.io`, urlPath] : []), '/socket.io'];
  /** @type {Failure[]} */
  const failures = [];
  for (const candidate of paths) {
    const isGuess = candidate !== paths.at(-1);
    const namespaces = namespace ? [namespace] : urlPath && !isGuess ? [urlPath, '/'] : ['/'];
    try {
      const polling = await tryPolling(
        isGuess ? { ...config, timeoutMs: GUESS_TIMEOUT_MS } : config,
        spec,
        candidate,
      );
      const found = await probePath(config, spec, polling, candidate, namespaces);
      if (urlPath && !isGuess && found.dialect.namespace !== urlPath) {
        found.notices.push(
          `${urlPath} in the URL is neither the Socket.IO path nor a namespace, so it is not used.`,
        );
      }
      return found;
    } catch (error) {
      const failure = toFailure('connect', error);
      if (isFinal(failure)) throw failure;
      failures.push(failure);
    }
  }
  // A path with nothing behind it tells the user least, so any other failure is reported first.
  throw (
    failures.findLast(({ code }) => !['HTTP_404', 'NOT_SOCKET_IO', 'TIMEOUT'].includes(code)) ??
    failures.at(-1)
  );
}

/**
 * @param {Config} config
 * @param {ProbeSpec} spec
 * @param {Awaited<ReturnType<typeof tryPolling>>} polling
 * @param {string} path
 * @param {string[]} namespaces
 */
async function probePath(config, spec, polling, path, namespaces) {
  const known = spec.socketIo ?? polling.socketIo ?? polling.tagged;
  const generations = known ? [known] : [4, 2];
  if (spec.isAnonymous && REFUSALS.includes(String(polling.failure?.code))) {
    // The clients' own headers may well get in, and trying one would spend it.
    const dialect = {
      socketIo: generations[0],
      transport: spec.transport,
      path,
      namespace: namespaces[0],
    };
    return {
      dialect,
      notices: known
        ? []
        : [
            'The server lets no stranger see its Socket.IO generation, so 4 is assumed; --socket-io sets another.',
          ],
    };
  }
  const isSocketIo = Boolean(polling.socketIo || polling.tagged || polling.isOff);
  const fallback = polling.socketIo && !spec.isTransportChosen ? ['polling'] : [];
  /** @type {Failure[]} */
  const failures = [];
  for (const transport of [spec.transport, ...fallback]) {
    for (const socketIo of generations) {
      for (const namespace of namespaces) {
        const dialect = { socketIo, transport, path, namespace };
        try {
          const notices = await tryClient({ ...config, dialect }, spec, isSocketIo).catch(async (error) => {
            if (!spec.renewIdentity || !REFUSALS.includes(error.code)) throw error;
            return tryClient(
              { ...config, dialect },
              { ...spec, identity: await spec.renewIdentity() },
              isSocketIo,
            );
          });
          if (transport !== spec.transport) {
            notices.push(
              `WebSocket does not get through (${failures[0].message}), so the clients poll, as a browser would.`,
            );
          }
          if (socketIo < 3 && Object.keys({ ...config.credentials.auth, ...spec.identity.auth }).length > 0)
            notices.push(`Socket.IO ${socketIo} has no auth in its handshake, so none is sent.`);
          return { dialect, notices };
        } catch (error) {
          const failure = toFailure('connect', error);
          if (isFinal(failure)) throw failure;
          failures.push(failure);
        }
      }
    }
  }
  const [failure] = failures;
  const onlyOther =
    spec.transport === 'websocket' ? polling.socketIo && 'polling' : polling.isOff && 'websocket';
  if (onlyOther && /^HTTP_(?!40[13])|^CLOSED|^ECONNRESET/.test(failure.code) && fallback.length === 0) {
    throw new Failure('connect', 'TRANSPORT_REFUSED', `${failure.message}, but it offers ${onlyOther}`);
  }
  throw polling.failure && !polling.isOff
    ? polling.failure
    : (failures.findLast(({ code }) => code === 'BAD_NAMESPACE') ?? failure);
}

/**
 * Every generation answers this request, each in its own way. It is the one that a browser makes: with `b64`, some
 * servers that speak all generations answer as an old one.
 * @param {Config} config
 * @param {ProbeSpec} spec
 * @param {string} path
 * @returns {Promise<{ socketIo?: number, tagged?: number, failure?: Failure, isOff?: boolean }>}
 */
async function tryPolling({ route, credentials, timeoutMs }, { identity }, path) {
  const wire = new Wire(route);
  const folder = new URL(`${path.replace(/\/$/, '')}/`, route.url);
  const headers = requestHeaders(route.url, { ...credentials.headers, ...identity.headers });
  const query = new URLSearchParams({
    ...credentials.query,
    ...identity.query,
    EIO: '4',
    transport: 'polling',
  });
  /** @type {(target: string, method?: string, body?: string) => ReturnType<typeof requestOn>} */
  const fetchText = (target, method, body) =>
    withDeadline(
      requestOn(wire, new URL(target, folder), { method, headers, body }),
      timeoutMs,
      'connect',
    ).catch((failure) => Promise.reject(wire.explain(failure)));
  /** The client script, if it is served, is tagged with its version. */
  const readTag = async () => {
    const script = await fetchText('socket.io.js', 'HEAD').catch(() => null);
    return Number(/^(?:W\/)?"?([1-4])\.\d+\.\d/.exec(script?.headers.etag ?? '')?.[1]) || undefined;
  };
  try {
    const { status, headers: answered, text: body } = await fetchText(`?${query}`);
    if (body.startsWith('Welcome to socket.io'))
      throw new Failure('connect', 'VERSION_MISMATCH', 'the server runs Socket.IO 0.9');
    const [, length, sid] = HANDSHAKE.exec(body) ?? [];
    if (!sid) {
      const detail = answered.location ?? /"message":"([^"]*)"/.exec(body)?.[1];
      const failure =
        status < 300
          ? new Failure('connect', 'NOT_SOCKET_IO', `${folder.pathname} is not Socket.IO`)
          : httpFailure(status, detail, detail ? '' : body);
      return { failure, isOff: detail === 'Transport unknown', tagged: await readTag() };
    }
    // Close the session, or the server counts it as a client until its heartbeat runs out.
    await fetchText(`?${query}&sid=${encodeURIComponent(sid)}`, 'POST', length ? '1:1' : '1').catch(() => {});
    // The handshake tells 1 and 2 from 3 and 4, and the tag tells the rest.
    const tagged = await readTag();
    return { socketIo: length ? (tagged === 1 ? 1 : 2) : tagged === 3 ? 3 : 4 };
  } finally {
    wire.cut();
  }
}

/**
 * Connects and logs in once, and notes in the dialect how the server treated that client.
 * @param {Config} config
 * @param {ProbeSpec} spec
 * @param {boolean} isSocketIo the server has shown that it is
 * @returns {Promise<string[]>} notices
 */
async function tryClient(config, spec, isSocketIo) {
  const { identity, isAnonymous, login, Client } = spec;
  const client = new Client({ ...config, traffic: createTraffic() }, identity);
  const { engine } = /** @type {any} */ (client.socket.io);
  engine.transport?.ws?.prependListener?.('message', (/** @type {Buffer | string} */ message) => {
    if (client.hasOpened || /^0\{/.test(String(message))) return;
    const data = Buffer.from(message);
    client.config.traffic.events.read(data, 0, data.length, data.length);
  });
  const upgraded = new Promise((resolve) => engine.once('upgrade', resolve).once('upgradeError', resolve));
  const goOn = async (/** @type {string[]} */ ...notices) => {
    Object.assign(config.dialect, await client.learnManners());
    return notices;
  };
  try {
    await client.connect();
    if (config.dialect.transport === 'upgrade') await withDeadline(upgraded, 1000, 'connect').catch(() => {});
    if (!isAnonymous) await login?.(client);
    return await goOn();
  } catch (error) {
    const { stage, code, message } = toFailure('connect', error);
    if (isAnonymous && REFUSALS.includes(code)) return await goOn();
    // A slow login is a result to measure, not a reason to stop.
    if (stage !== 'connect' && code === 'TIMEOUT')
      return await goOn(`The probe's login got ${message}; going on.`);
    // A WebSocket has opened, and Engine.IO's first packet did not come.
    if (!isSocketIo && client.wire.compression !== undefined && !client.hasOpened && NO_HANDSHAKE.test(code))
      throw new Failure(
        'auth',
        'WRONG_PROTOCOL',
        `a WebSocket opens there, but it is not Socket.IO. ${describeHeard(client)}`,
      );
    if (client.hasOpened && client.connectedAt === null && UNREAD.test(code)) await tryParsers(config, spec);
    throw error;
  } finally {
    const closed = new Promise((resolve) =>
      engine.readyState === 'open' ? engine.once('close', resolve) : resolve(null),
    );
    client.close();
    await withDeadline(closed, 1000, 'connect').catch(() => {});
  }
}

/**
 * @param {Config} config
 * @param {ProbeSpec} spec
 * @throws {Failure} if the server understands another parser
 */
async function tryParsers(config, { identity, renewIdentity, Client }) {
  for (const parser of await otherParsers(config.parser)) {
    const client = new Client({ ...config, parser }, (await renewIdentity?.()) ?? identity);
    const isUnderstood = await client.connect().then(
      () => true,
      ({ code }) => ['HANDSHAKE_REFUSED', 'BAD_NAMESPACE'].includes(code),
    );
    client.close();
    if (isUnderstood) throw parserMismatch(parser);
  }
}
