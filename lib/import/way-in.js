/** The code that comes before a socket: who a user is, the HTTP requests that the socket needs, and its address. */
import { block, concat, joinLines, list, quote } from './code.js';
import { cookiesIn } from './har.js';
import { isCalled } from './kinds.js';
import { isNameKey, looksRandom } from './leaves.js';
import { isSessionCookie } from './secrets.js';
import { template } from './template.js';

/** @typedef {import('./visit.js').Message} Message */
/** @typedef {import('./values.js').Values} Values */

/**
 * @param {Values} values
 * @param {Message} message the second browser's handshake, or one of its requests
 * @returns {Record<string, string>} the code of each part of it that is not empty
 */
function partsOf(values, message) {
  const side = values.visits[0].exchanges.some((each) => each === message) ? 0 : 1;
  /** @type {(value: any, ...path: (string | number)[]) => string} */
  const write = (value, ...path) => template(values, value, [0, ...path], { side, message });
  const { path, ...rest } = message.args[0];
  const recorded = message.request?.url.pathname.split('/').slice(1) ?? [];
  const segments = /** @type {string[]} */ (path).flatMap((segment, at) => {
    const code = write(segment, 'path', at);
    return ['/', code === quote(segment) ? recorded[at] : { code: `encodeURIComponent(${code})` }];
  });
  const parts = Object.entries(rest).filter(([, value]) => Object.keys(value ?? {}).length > 0);
  return {
    // Two slashes at its start would name another host.
    path: concat(segments.slice(2 * Math.max(0, Math.min(path.findIndex(Boolean), path.length - 1)))),
    ...Object.fromEntries(parts.map(([name, value]) => [name, write(value, name)])),
  };
}

/**
 * @param {Values} values
 * @returns {Record<string, string>} the code of the socket's `path`, `query`, `auth`, `headers` and `subprotocols`
 */
export function addressOf(values) {
  const { handshake, exchanges } = values.visits[1];
  const { subprotocols, headers, ...parts } = partsOf(values, handshake);
  const isFixed = !subprotocols?.includes('me.');
  // A session that the recording did not see begin, or a token that the page made a cookie of.
  const cookies = cookiesIn(handshake.request.headers.cookie)
    .filter(
      ([name, value]) =>
        isSessionCookie(name) &&
        !exchanges.some(({ request }) => request.setCookies.some((pair) => pair[1] === value)),
    )
    .flatMap(([name, value], at) => [
      `${at ? '; ' : ''}${name}=`,
      {
        code:
          values.codeFor({ path: [], key: name, value }, { side: 1, message: handshake }) ??
          values.demand(name, handshake),
      },
    ]);
  const more = [
    ...(isFixed ? [] : [`'sec-websocket-protocol': ${subprotocols}.join(', ')`]),
    ...(cookies.length > 0 ? [`cookie: ${concat(cookies)}`] : []),
  ];
  const all = more.length > 0 ? list('{}', [...(headers ? [`...${headers}`] : []), ...more]) : headers;
  return { ...parts, ...(all && { headers: all }), ...(subprotocols && isFixed && { subprotocols }) };
}

/**
 * Follows the socket's values and cookies back to the requests that gave them, and those back in their turn. Call it
 * once all messages have been written.
 * @param {Values} values
 * @returns {{ name: string, code: string }[]} in their recorded order
 */
export function neededRequests(values) {
  const { exchanges, handshake, origin } = values.visits[1];
  const own = exchanges.filter(
    ({ request }) => request.url.origin === origin && request.status > 0 && request.status < 400,
  );
  /** @type {Map<string, { message: Message, parts: Record<string, string> }>} by kind */
  const needed = new Map();

  /** @param {Message | undefined} message */
  function need(message) {
    if (!message || needed.has(message.kind)) return;
    needed.set(message.kind, { message, parts: partsOf(values, message) });
    needCookies(message);
  }

  /** @param {Message} message */
  function needCookies({ request, at }) {
    const earlier = own.filter((each) => each.at < at);
    const sent = request?.headers.cookie && new Map(cookiesIn(request.headers.cookie));
    const jar = new Map(earlier.flatMap((each) => each.request.setCookies));
    for (const [name, value] of jar) {
      const isPersonal =
        isSessionCookie(name) ||
        looksRandom(value) ||
        !values.visits[0].exchanges.some((each) =>
          each.request.setCookies.some((pair) => String(pair) === String([name, value])),
        );
      if (isPersonal && (!sent || sent.has(name)))
        need(
          earlier.find((each) =>
            each.request.setCookies.some((pair) => String(pair) === String([name, value])),
          ),
        );
    }
    // A login may only change the session behind a cookie. And Chrome leaves the cookies out of what it saves.
    const isLogin = (/** @type {Message} */ each) =>
      each.request?.method !== 'GET' &&
      (isCalled(each, /\b(log ?in|sign ?in|session|auth|join|enter)\b/) ||
        each.leaves.some(
          ({ key, path, isKey }) =>
            !isKey && path[1] !== 'headers' && (/pass/i.test(key) || (path[1] === 'form' && isNameKey(key))),
        ));
    earlier.filter(isLogin).reverse().forEach(need);
  }

  needCookies(handshake);
  // Writing a request may add variables, which this loop then meets too.
  for (const { source, message } of values.variables.values())
    if (source === 'read' && message.request)
      need(
        own.includes(/** @type {any} */ (message.question))
          ? message.question
          : (own.findLast(({ answer }) => answer.kind === message.kind) ?? message.question),
      );

  return [...needed.values()]
    .sort((a, b) => a.message.at - b.message.at)
    .map(({ message, parts: { path, query, multipart, headers, ...body } }, at) => {
      const { method = 'GET' } = message.request ?? {};
      const type = multipart && "'content-type': 'multipart/form-data; boundary=form-field'";
      const hasBody = multipart || Object.keys(body).length > 0;
      const options = [
        method !== (hasBody ? 'POST' : 'GET') && `method: ${quote(method)}`,
        type
          ? `headers: ${list('{}', [...(headers ? [`...${headers}`] : []), type])}`
          : headers && `headers: ${headers}`,
        multipart && `body: multipart(${multipart})`,
        ...Object.entries(body).map(([name, code]) => `${name}: ${code}`),
      ].flatMap((option) => option || []);
      const target = query ? `${path.slice(0, -1)}?${path.at(-1)} + new URLSearchParams(${query})` : path;
      const call = `await request(${joinLines([target, options.length > 0 && list('{}', options)], ', ')});`;
      const reads = [...values.variables.values()].filter(
        (each) => each.source === 'read' && each.message.kind === message.answer?.kind,
      );
      const answer = `answer${at + 1}`;
      const lines = reads.map(
        ({ name, code }) => `me.${name} = ${code.replace(/\banswer\./, `${answer}.`)};`,
      );
      return {
        name: message.kind,
        code: joinLines([reads.length > 0 ? `const ${answer} = ${call}` : call, ...lines]),
      };
    });
}

/** @param {Values} values @returns {string} the function that makes `me` */
export function writeNewcomer(values) {
  const all = [...values.variables.values()].filter(({ source }) => source !== 'read');
  const username = all.find(({ source, code }) => source === 'made' && code.includes("'u*"));
  const fields = all.map((variable) => {
    const { name, source, code, isLate } = variable;
    if (source === 'secret') return `${name}: credential.${name}`;
    const given = isLate || !code.startsWith('like') ? '' : `credential.${name} ?? `;
    return `${name}: ${variable === username ? 'username ?? ' : ''}${given}${code}`;
  });
  const identity = [
    username && 'username',
    fields.some((field) => field.includes('credential.')) && 'credential = {}',
  ];
  const parameters = joinLines(['room', identity.some(Boolean) && `{ ${joinLines(identity, ', ')} }`], ', ');
  return `/** Each user is somebody new, unless --users or --credential says who it is. */
export const newcomer = (${parameters}) => (${list('{}', [values.who.isBundled || values.roomCode === 'room' ? 'room' : `room: ${values.roomCode}`, ...fields], true)});`;
}

/**
 * @param {Values} values
 * @param {{ code: string }[]} requests
 * @param {Record<string, string | undefined>} grant the code of what the client connects with
 * @returns {string | undefined} nothing if there is no need of it
 */
export function writeBeforeConnect(values, requests, grant) {
  const variables = [...values.variables.values()];
  const secrets = variables.filter(({ source }) => source === 'secret').map(({ name }) => quote(name));
  const parts = Object.entries(grant).flatMap(([name, code]) => (code ? `${name}: ${code}` : []));
  if (requests.length + secrets.length + parts.length === 0) return;
  const kept = variables.filter(
    ({ source, message, code, isLate }) =>
      !isLate && (source === 'read' ? message.request : code.startsWith('like')),
  );
  if (!values.who.isBundled && kept.length > 0)
    parts.push(
      `credential: ${list(
        '{}',
        kept.map(({ name }) => `${name}: me.${name}`),
      )}`,
    );
  return `/** What the socket needs first. Cookies are kept for it, and the protocol gets \`credential\`. */
${block(`export async function beforeConnect({ ${requests.length > 0 ? 'request, ' : ''}identity, room })`, [
  "const me = newcomer(room ?? 'default', identity);",
  secrets.length > 0 && `demand(me, ${list('[]', secrets)});`,
  ...requests.map(({ code }) => code),
  parts.length > 0 && `return ${list('{}', parts)};`,
])}`;
}
