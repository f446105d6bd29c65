/** The code that comes before a socket: who a user is, the HTTP requests that the socket needs, and its address. */
import { access, block, concat, joinLines, list, quote } from './code.js';
import { cookiesIn } from './har.js';
import { isCalled } from './kinds.js';
import { isNameKey, looksRandom, maskOf } from './leaves.js';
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
  const opening = values.issue?.message.request && values.issue.message.question;
  if (opening) needed.set(`open ${opening.kind}`, { message: opening, parts: partsOf(values, opening) });
  // Writing a request may add variables, which this loop then meets too.
  for (const { source, message } of values.variables.values())
    if (source === 'read' && message.request)
      need(
        own.includes(/** @type {any} */ (message.question))
          ? message.question
          : (own.findLast(({ answer }) => answer.kind === message.kind) ?? message.question),
      );

  // The first browser opened the room. Here that comes as late as it can, after any login.
  const named = [...needed.values()].filter(({ parts }) => /\bme\.room\b/.test(Object.values(parts).join()));
  const opensAt = Math.min(handshake.at, ...named.map(({ message }) => message.at)) - 0.001;
  const timeOf = (/** @type {Message} */ message) => (message === opening ? opensAt : message.at);
  return [...needed.values()]
    .sort((a, b) => timeOf(a.message) - timeOf(b.message))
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
      if (message === opening) {
        const name = access('JSON.parse(answer.text)', values.issue?.leaf.path.slice(2) ?? []);
        const open = block('async () =>', [`const answer = ${call}`, `return ${name};`]);
        return {
          name: `${message.kind} (once for each room)`,
          code: `// The server names each room. The probe has its own, since a server may close one that is empty.\nme.room = await nameOfRoom(index < 0 ? 'probe' : room, ${open});`,
        };
      }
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

/** @param {Values} values @returns {string} a room's name in the recorded one's form. `room` is the plan's, such as room-7 */
function roomCodeOf({ who: { room = '', isBundled }, issue }) {
  if (isBundled || issue) return 'room';
  if (/^\d{1,5}$/.test(room)) return "room.replace(/\\D/g, '') || '1'";
  if (looksRandom(room) || /^[A-Z\d]+$/.test(room)) return `like(${quote(maskOf(room))}, room)`;
  const name = room.includes('-') ? 'room' : "room.replaceAll('-', '')";
  return /^[#&!/]/.test(room) ? `${quote(room[0])} + ${name}` : name;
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
  const room = roomCodeOf(values);
  const identity = [
    username && 'username',
    fields.some((field) => field.includes('credential.')) && 'credential = {}',
  ];
  const parameters = joinLines(['room', identity.some(Boolean) && `{ ${joinLines(identity, ', ')} }`], ', ');
  return `/** Each user is somebody new, unless --users or --credential says who it is. */
export const newcomer = (${parameters}) => (${list('{}', [room === 'room' ? room : `room: ${room}`, ...fields], true)});`;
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
  const isRoomAsked = Boolean(values.issue?.message.request);
  const names = [...kept.map(({ name }) => name), ...(isRoomAsked ? ['room'] : [])];
  if (!values.who.isBundled && names.length > 0)
    parts.push(
      `credential: ${list(
        '{}',
        names.map((name) => `${name}: me.${name}`),
      )}`,
    );
  const demanded = `/** These were not kept. Give each with --credential, or as a column of --users. */
export const credentials = ${list('[]', secrets)};\n\n`;
  return `${secrets.length > 0 ? demanded : ''}/** What the socket needs first. Cookies are kept for it, and the protocol gets \`credential\`. */
${block(
  `export async function beforeConnect({ ${requests.length > 0 ? 'request, ' : ''}identity, room${isRoomAsked ? ', index' : ''} })`,
  [
    "const me = newcomer(room ?? 'default', identity);",
    ...requests.map(({ code }) => code),
    parts.length > 0 && `return ${list('{}', parts)};`,
  ],
)}`;
}
