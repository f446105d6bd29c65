/** `--live`: serves the page, its stream of frames, /metrics and, at the end, the report. It only ever reads. */
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { hostOf, isLoopback } from '../../base/addresses.js';
import { UsageError } from '../../base/errors.js';
import { bearsToken, listen, refuseUnguarded } from '../../base/listening.js';
import { createMetrics } from './metrics.js';
import { renderPage } from './page.js';
import { LiveView } from './view.js';

/** @typedef {import('node:http').ServerResponse} Response */

const BEAT_MS = 1000;
const MOST_CONNECTIONS = 100;
/** How long the end of a run waits for open pages to fetch the report. */
const HANDOVER_MS = 5000;
const HEADERS = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};
const HTML = 'text/html; charset=utf-8';

/** @type {(response: Response, status: number, body: string | Buffer, type?: string) => void} */
const answer = (response, status, body, type = 'text/plain; charset=utf-8') =>
  void response.writeHead(status, { ...HEADERS, 'content-type': type }).end(body);

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {Response} response
 * @param {string | null} token null on loopback
 * @returns {boolean} whether it was turned away
 */
function turnAway({ method, headers: { host = '', authorization = '' } }, response, token) {
  // A browser can give the token only as a password.
  const password =
    /^Basic /i.test(authorization) &&
    Buffer.from(authorization.slice(6), 'base64')
      .toString()
      .replace(/^[^:]*:/, '');
  if (token && !bearsToken(password ? `Bearer ${password}` : authorization, token)) {
    response.setHeader('www-authenticate', 'Basic realm="signalbench"');
    answer(response, 401, 'The token is needed, as a bearer token or as the password.\n');
  } else if (!token && !(URL.canParse(`http://${host}`) && isLoopback(hostOf(new URL(`http://${host}`))))) {
    // Another site's page could otherwise read this one, by pointing its own name at loopback.
    answer(response, 403, '');
  } else if (method !== 'GET' && method !== 'HEAD') {
    response.setHeader('allow', 'GET, HEAD');
    answer(response, 405, 'This page only reads.\n');
  }
  return response.headersSent;
}

/**
 * @param {import('../../plan/plan.js').Plan} plan
 * @param {{ host: string, port: number }} address
 */
export async function openLive(plan, { host, port }) {
  refuseUnguarded('The live page and its metrics', host, plan.settings.metricsToken);
  const token = isLoopback(host) ? null : plan.settings.metricsToken;
  const view = new LiveView(plan);
  const metrics = createMetrics(view);
  const page = Buffer.from(renderPage());
  /** @type {Set<Response>} */
  const viewers = new Set();
  /** Each is made at most once a second, however many ask. */
  let made = /** @type {{ frame?: string, metrics?: Promise<string> }} */ ({});
  let isOver = false;
  /** @type {{ html: Buffer, onFetched: () => void } | null} */
  let report = null;

  /** @param {Response} viewer every frame is whole, so one that has not taken the last just misses this one */
  function update(viewer) {
    if (report) viewer.end('event: report\ndata:\n\n');
    else if (!viewer.writableNeedDrain)
      viewer.write((made.frame ??= `data: ${JSON.stringify(view.frame(isOver))}\n\n`));
  }
  function beat() {
    view.beat();
    made = {};
    viewers.forEach(update);
  }

  const server = createServer(async (request, response) => {
    if (turnAway(request, response, token)) return;
    const path = request.url?.split('?')[0];
    if (path === '/') return answer(response, 200, page, HTML);
    if (path === '/metrics')
      return answer(response, 200, await (made.metrics ??= metrics.render()), metrics.contentType);
    if (path === '/report' && report)
      return answer(response.on('close', report.onFetched), 200, report.html, HTML);
    if (path !== '/events' || request.method === 'HEAD')
      return answer(response, 404, 'The page is at /, and the metrics at /metrics.\n');
    response.writeHead(200, { ...HEADERS, 'content-type': 'text/event-stream' });
    viewers.add(response.on('close', () => viewers.delete(response)));
    update(response);
  });
  server.maxConnections = MOST_CONNECTIONS;
  const url = await listen(server, host, port).catch((error) => {
    throw new UsageError(
      `--live: cannot listen on ${host}, port ${port} (${error.code}); choose another, or give --live alone for any free port`,
    );
  });
  const timer = setInterval(beat, BEAT_MS);

  return {
    url,
    /** @param {import('../../record/schema.js').Line} line */
    onLine(line) {
      view.add(line);
      metrics.add(line);
    },
    close() {
      isOver = true;
      clearInterval(timer);
      beat();
    },
    /**
     * Leads the open pages to the report, and stops listening.
     * @param {string | null} path of report.html, if it was written
     */
    async end(path) {
      clearInterval(timer);
      let waiting = viewers.size;
      const html = path && waiting > 0 && (await readFile(path));
      if (html) {
        await new Promise((done) => {
          const deadline = setTimeout(done, HANDOVER_MS);
          report = { html, onFetched: () => void (--waiting === 0 && done(clearTimeout(deadline))) };
          viewers.forEach(update);
          viewers.clear();
        });
      }
      server.close();
      server.closeAllConnections();
    },
  };
}
