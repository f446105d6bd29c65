/** A Socket.IO server that tells its secrets wherever it can. Its argument says what else it does. */
const { randomUUID } = require('node:crypto');
const { createServer } = require('node:http');
const express = require('express');
const easyrtc = require('open-easyrtc');

const [fault] = process.argv.slice(2);
const { DATABASE_URL, TURN_SHARED = 'none', MYSQL_PWD, STRIPE_SK } = process.env;
const told = `${DATABASE_URL} ${TURN_SHARED} ${MYSQL_PWD} ${STRIPE_SK} ${process.argv.slice(3).join(' ')}`;
const pattern = new RegExp(`^(a|b|c)*${TURN_SHARED.replace(/\W/g, '\\$&')}$`);
console.log(`first: ${told} amqp://guest:from-a-config-file@broker`);

const faults = {
  match(next) {
    for (const end = Date.now() + 100; Date.now() < end;) pattern.test('abc'.repeat(2000));
    next(null);
  },
  die() {
    // The report cuts a long line, here in the middle of the password.
    console.error(`${'.'.repeat(290)} ${MYSQL_PWD}`);
    throw new Error(`cannot connect: ${told}`);
  },
  admit: (next) => next(null),
  chat(next) {
    const lines = `${'x'.repeat(60)} ${told}\n`.repeat(20_000);
    process.stdout.write(`${lines}last: ${told}\n`, () => next(null));
  },
};
easyrtc.events.on('authenticate', (...args) => faults[fault](args.at(-1)));

const app = express();
const http = createServer(app);
const io = require('socket.io')(http);
io.engine.on('initial_headers', (headers) => {
  const session = `given-as-cookie-${randomUUID()}`;
  console.log(session);
  headers['set-cookie'] = `session=${session}`;
});
easyrtc.listen(app, io, { appIceServers: [], logLevel: 'none' }, () =>
  http.listen(process.env.PORT, '127.0.0.1'),
);
