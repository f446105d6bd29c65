/** A healthy EasyRTC server, spread over processes and threads in the way that its first argument names. */
const { fork } = require('node:child_process');
const fs = require('node:fs');
const net = require('node:net');
const { Worker, isMainThread } = require('node:worker_threads');

const [shape = 'plain', role] = process.argv.slice(2);
const { PORT, NOTES } = process.env;

const note = (facts) => NOTES && fs.appendFileSync(NOTES, `${JSON.stringify(facts)}\n`);
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
/** Makes a process plain to see in a sum of memory. */
const fatten = () => (globalThis.ballast = Buffer.alloc(300e6, 1));

function serve(address, onReady = () => {}) {
  const app = require('express')();
  const http = require('node:http').createServer(app);
  const io = require('socket.io')(http);
  const options = { appIceServers: [], logLevel: 'error', demosEnable: false };
  require('open-easyrtc').listen(app, io, options, () => {
    if (address) http.listen(address);
    onReady({ app, http, io });
  });
}
const own = { port: PORT, host: '127.0.0.1' };
/** The first connection is the probe's. */
const onceLoaded = (io, action) => {
  let seen = 0;
  io.on('connection', () => ++seen === 2 && setTimeout(action, 500));
};

const shapes = {
  plain: () => serve(own),

  job() {
    if (!role) {
      const job = fork(__filename, [shape, 'job']);
      return job.once('message', () => serve(own, ({ io }) => onceLoaded(io, () => job.send('work'))));
    }
    fatten();
    net.createServer().listen(0, '127.0.0.1', () => process.send('up'));
    process.on('message', () => {
      for (const end = Date.now() + 4000; Date.now() < end;);
    });
  },

  cluster() {
    process.env.NODE_CLUSTER_SCHED_POLICY = role;
    const cluster = require('node:cluster');
    if (cluster.isWorker) return serve(own);
    fatten();
    note({ isRoundRobin: cluster.schedulingPolicy === cluster.SCHED_RR });
    cluster.fork();
  },

  // As @socket.io/sticky does, the primary reads the request before it hands the socket on.
  sticky() {
    if (role) {
      return serve(null, ({ http }) => {
        process.on('message', (start, socket) => {
          if (!socket) return;
          http.emit('connection', socket);
          socket.unshift(Buffer.from(start));
        });
        process.send('up');
      });
    }
    fatten();
    const worker = fork(__filename, [shape, 'worker']);
    const handOn = (socket) => socket.once('data', (start) => worker.send(String(start), socket));
    worker.once('message', () => net.createServer(handOn).listen(own));
  },

  thread() {
    const options = role === 'bare' && { env: { PORT }, execArgv: [] };
    if (isMainThread) return require('socket.io') && new Worker(__filename, { argv: [shape], ...options });
    serve(own, ({ io }) => onceLoaded(io, () => block(700)));
  },

  proxied() {
    const path = `${NOTES}.sock`;
    if (role) return fatten() && serve(path, () => process.send('up'));
    const proxy = net.createServer((client) => {
      const onward = net.connect(path);
      for (const end of [client, onward]) end.on('error', () => {});
      client.pipe(onward).pipe(client);
    });
    fork(__filename, [shape, 'behind']).once('message', () => proxy.listen(own));
  },

  subscribing: () =>
    serve(own, ({ io }) => io.on('connection', () => net.connect(role).on('error', () => {}))),

  graceful() {
    serve(own, ({ http }) =>
      process.once('SIGTERM', () =>
        http.close(() =>
          setTimeout(() => {
            note({ hasFinished: true });
            process.exit();
          }, 3000),
        ),
      ),
    );
  },

  deaf: () => serve(own, () => process.on('SIGTERM', () => {})),

  sampling() {
    const session = new (require('node:inspector').Session)();
    session.connect();
    const start = () => session.post('HeapProfiler.startSampling');
    serve(own, ({ io }) => (role === 'late' ? onceLoaded(io, start) : start()));
    process.on('SIGTERM', () =>
      session.post('HeapProfiler.stopSampling', (error) => {
        note({ hasOwnProfile: !error });
        process.exit();
      }),
    );
  },

  metrics() {
    const prometheus = require('prom-client');
    prometheus.collectDefaultMetrics();
    serve(own, ({ app, io }) => {
      app.get('/metrics', (_, response) => response.redirect(307, '/metrics-here'));
      app.get('/metrics-here', async (_, response) => response.end(await prometheus.register.metrics()));
      onceLoaded(io, () => block(4000));
    });
  },
};
shapes[shape]();
