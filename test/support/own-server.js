/** A real EasyRTC server as a user might run it, set up by one JSON argument. It keeps books of its own. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { createRequire } from 'node:module';
import express from 'express';

const require = createRequire(import.meta.url);
const {
  classic = false,
  socketIo = classic ? 'socket.io-v2' : 'socket.io',
  io: ioOptions = {},
  rtc = {},
  host = '127.0.0.1',
  tls,
  tweak,
  loginDelayMs = 0,
  loginCpuMs = 0,
  slowAbove = 0,
  staysSlow,
  neverAnswers,
  exitAt,
  kickAt,
  oneTimeTokens,
  oneTimeHeader,
  warmsUpMs,
  wantsHandshake,
  refusal,
  deliveryDelayMs,
  dropEvery,
  stall,
  leakBytes,
  spin,
  hasMetrics,
  logsLogins,
  parser,
  formLogin,
  greets,
} = JSON.parse(process.argv[2] ?? '{}');

const easyrtc = require(classic ? 'easyrtc' : 'open-easyrtc');
const app = express();
const clientChecks = tls?.clients && {
  ca: readFileSync(tls.clients),
  requestCert: true,
  maxVersion: tls.maxVersion,
};
const server = tls
  ? https.createServer({ key: readFileSync(tls.key), cert: readFileSync(tls.cert), ...clientChecks }, app)
  : http.createServer(app);
if (oneTimeHeader) {
  ioOptions.allowRequest = ({ headers: { 'x-pass': pass } }, answer) =>
    answer(null, Boolean(pass && !spent.has(pass) && spent.add(pass)));
}
if (parser) ioOptions.parser = require(parser);
const io = require(socketIo)(server, ioOptions);
if (warmsUpMs) {
  const readyAt = Date.now() + warmsUpMs;
  const [handle] = server.listeners('request');
  server
    .removeAllListeners('request')
    .on('request', (request, response) =>
      Date.now() < readyAt ? response.writeHead(503).end() : handle(request, response),
    );
  io.engine.use((_request, _response, next) =>
    next(Date.now() < readyAt ? new Error('starting') : undefined),
  );
}
const books = {
  updates: 0,
  acks: 0,
  ackBytes: 0,
  logins: 0,
  inFlight: 0,
  peakInFlight: 0,
  online: 0,
  peakOnline: 0,
  usernames: [],
  leftAt: [],
  transports: {},
  addresses: {},
  compressed: 0,
  formLogins: 0,
  recovered: 0,
};
const spent = new Set();
const kept = [];
const block = (ms) => {
  for (const end = Date.now() + ms; Date.now() < end;);
};
const { events } = easyrtc;

if (hasMetrics) {
  const client = require('prom-client');
  client.collectDefaultMetrics();
  app.get('/metrics', async (_, response) => response.send(await client.register.metrics()));
}
if (wantsHandshake) {
  io.use(({ handshake: { headers, query, auth } }, next) => {
    const isKnown =
      headers['x-key'] === wantsHandshake && query.key === wantsHandshake && auth.key === wantsHandshake;
    next(isKnown ? undefined : new Error(`not welcome: ${headers['x-key']}`));
  });
}
if (formLogin) {
  // It is careless on purpose: it logs sessions as it makes them, and repeats them in a refusal.
  const sessions = new Set();
  app.get('/login', (_, response) =>
    response.cookie('csrf', 'c5rf').send('<input name="csrf" value="c5rf">'),
  );
  app.post('/login', express.urlencoded({ extended: false }), ({ body, headers }, response) => {
    if (body.password !== formLogin.password || !headers.cookie?.includes(`csrf=${body.csrf}`))
      return response.sendStatus(401);
    const [session, ticket] = [`SESSION${randomUUID()}`, `TICKET${randomUUID()}`];
    console.log('login', body.password, session, ticket);
    books.formLogins++;
    sessions.add(session).add(ticket);
    response.cookie('session', session).cookie('admin', 'yes', { path: '/admin' }).set('x-ticket', ticket);
    setTimeout(() => response.redirect(303, '/'), formLogin.delayMs);
  });
  app.get('/session', ({ headers }, response) =>
    response.sendStatus(sessions.has(/session=([\w-]+)/.exec(headers.cookie)?.[1]) ? 204 : 401),
  );
  io.use(({ handshake: { headers, query, auth } }, next) => {
    const session = /session=([\w-]+)/.exec(headers.cookie)?.[1];
    const tickets = formLogin.wantsTicket ? [headers['x-ticket'], query.ticket, auth.ticket] : [];
    const isKnown =
      [session, ...tickets].every((each) => sessions.has(each)) && !/admin/.test(headers.cookie);
    const isWelcome = isKnown && books.formLogins !== formLogin.refusesAt;
    next(isWelcome ? undefined : new Error(`not welcome: ${headers.cookie} ${tickets}`));
  });
}

io.on('connection', (socket) => {
  if (socket.recovered) books.recovered++;
  if (greets) socket.emit('easyrtcMsg', { msgType: 'hello' });
  books.peakOnline = Math.max(books.peakOnline, ++books.online);
  books.peakInFlight = Math.max(books.peakInFlight, ++books.inFlight);
  books.addresses[socket.handshake.address] = true;
  socket.conn.on('packet', ({ data }) => {
    if (!/^3\d/.test(data)) return;
    books.acks++;
    books.ackBytes += data.length;
  });
  socket.on('disconnecting', () => {
    books.online--;
    books.leftAt.push(Date.now());
    books.transports[socket.conn.transport.name] = true;
    if (leakBytes) kept.push(Buffer.alloc(leakBytes, 1));
  });
  if (socket.conn.transport.socket?.extensions) books.compressed++;
  if (refusal) socket.on('easyrtcAuth', (_, reply) => reply({ msgType: 'error', msgData: refusal }));
});

events.on('authenticate', (socket, _id, _app, username, credential, _message, next) => {
  books.logins++;
  block(loginCpuMs);
  if (logsLogins) console.log('login', JSON.stringify(credential), 'x'.repeat(20_000));
  // The first login is the probe's.
  if ((neverAnswers && books.logins > 1) || refusal) return;
  if (books.online === exitAt) {
    console.error('out of luck');
    process.exit(3);
  }
  if (books.online === kickAt) setTimeout(() => socket.disconnect(), 100);
  if (books.online === stall?.at) block(stall.ms);
  if (oneTimeTokens && (!credential?.token || spent.has(credential.token))) return next(new Error('spent'));
  spent.add(credential?.token);
  books.usernames.push(username);
  if (loginDelayMs && books.online > slowAbove) setTimeout(next, loginDelayMs, null);
  else next(null);
});
events.on('emitReturnToken', (...args) => {
  books.inFlight--;
  events.emitDefault('emitReturnToken', ...args);
});
events.on('emitEasyrtcCmd', (connection, type, message, ...rest) => {
  if (type === 'roomData' && !JSON.stringify(message).includes('removeClient')) books.updates++;
  events.emitDefault('emitEasyrtcCmd', connection, type, message, ...rest);
});
let relayed = 0;
if (deliveryDelayMs) {
  events.on('emitEasyrtcMsg', (connection, type, message, _callback, next) => {
    if (++relayed % dropEvery !== 0)
      setTimeout(
        () => events.emitDefault('emitEasyrtcMsg', connection, type, { ...message }, null, () => {}),
        (staysSlow ? books.peakOnline : books.online) > slowAbove ? deliveryDelayMs : 0,
      );
    next(null);
  });
}
if (spin) io.once('connection', () => setTimeout(block, spin.afterMs, spin.ms));
if (tweak) (await import(`signalbench/tweaks/${tweak}`)).default({ easyrtc, io });

easyrtc.setOption('logLevel', 'none');
const quiet = { appIceServers: [], ...(classic && { updateCheckEnable: false }) };
await new Promise((resolve) => easyrtc.listen(app, io, { ...quiet, ...rtc }, resolve));
const booksServer = http.createServer((_, response) =>
  response.end(JSON.stringify({ ...books, cpu: process.cpuUsage() })),
);
await once(server.listen(process.env.PORT ?? 0, host), 'listening');
await once(booksServer.listen(0, '127.0.0.1'), 'listening');
console.log(server.address().port, booksServer.address().port);
