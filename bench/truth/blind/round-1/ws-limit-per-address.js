// The server allows 45 open connections for each address and answers 429 beyond that, so users behind one
// proxy meet a fixed cap at any speed of arrival.
import { serve } from './ws-base.js';

const LIMIT = 45;

function verifyClient({ req }, done) {
  const open = [...server.clients].filter((client) => client.address === req.socket.remoteAddress);
  done(open.length < LIMIT, 429);
}

function noteAddress(client, request) {
  client.address = request.socket.remoteAddress;
}

const server = serve({ options: { verifyClient }, onConnect: noteAddress });
