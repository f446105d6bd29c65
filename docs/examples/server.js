// A production server with the winning tweak in it. Without COALESCE in the environment it is the stock server.
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import express from 'express';
import coalesce from 'signalbench/tweaks/coalesce';
import { Server } from 'socket.io';

const easyrtc = createRequire(import.meta.url)('open-easyrtc');
const app = express();
const http = createServer(app);
const io = new Server(http);

if (process.env.COALESCE) coalesce({ easyrtc, io });

easyrtc.listen(app, io, { roomMaxConnection: 0, appIceServers: [], logLevel: 'warning' }, () => {
  http.listen(Number(process.env.PORT ?? 8080), '127.0.0.1');
});
