/** After a failed probe, on any protocol: looks for what stands between the tester and the server. */
import { isOfClass } from '../base/error-codes.js';
import { Failure, withDeadline } from '../base/errors.js';
import { certificateFailure, explainPage } from './client-certificate.js';
import { requestOn } from './request.js';
import { Wire, createRoute } from './wire.js';

const LOOK_MS = 2000;
const NO_WAY = /^(ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT|TIMEOUT)$/;
const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'];

/**
 * @param {Failure} failure
 * @param {import('../plan/endpoint.js').Endpoint} endpoint
 * @returns {Promise<Failure>} the same, unless there is evidence of a more exact cause
 */
export async function findObstacle(failure, endpoint) {
  const { stage, code, headline, more } = failure;
  if (!['connect', 'beforeConnect'].includes(stage)) return failure;
  const isSecure = String(endpoint.origin).startsWith('https:');
  const route = { hasCertificate: Boolean(endpoint.cert) };
  if (isSecure && /^HTTP_(400|49[56])$/.test(code)) {
    const answer = await look(endpoint);
    return (!(answer instanceof Failure) && explainPage(route, answer)) || failure;
  }
  // Node hangs up on a certificate that it does not trust, and sends an alert only when there is none.
  if (isSecure && endpoint.cert && isOfClass({ code }, 'hungUp')) {
    const [ours, none] = await Promise.all([look(endpoint), look({ ...endpoint, cert: null, key: null })]);
    if (isOfClass({ code: codeOf(ours) }, 'hungUp') && codeOf(none) === 'CLIENT_CERT_NEEDED')
      return certificateFailure(route, 'it asks for one, and hangs up on this one');
  }
  const names = endpoint.origin?.startsWith('http:') ? PROXY_VARIABLES.toReversed() : PROXY_VARIABLES;
  const unused = !endpoint.proxy && NO_WAY.test(code) && names.find((name) => process.env[name]);
  if (!unused) return failure;
  const advice = `${unused} is set and was not used; to go through that proxy, give --proxy="$${unused}"`;
  return new Failure(stage, code, `${headline.replace(/\.$/, '')}. ${advice}`, more);
}

/** @param {Awaited<ReturnType<typeof look>>} outcome */
const codeOf = (outcome) => (outcome instanceof Failure ? outcome.code : '');

/**
 * Asks for the front page, with no credentials but the certificate.
 * @param {import('../plan/endpoint.js').Endpoint} endpoint
 */
function look(endpoint) {
  const wire = new Wire(createRoute(endpoint));
  return withDeadline(requestOn(wire, wire.route.url), LOOK_MS, 'connect')
    .catch((/** @type {Failure} */ failure) => failure)
    .finally(() => wire.cut());
}
