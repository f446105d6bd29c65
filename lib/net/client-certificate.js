/** Tells from a server's reaction that it wants a client certificate, or does not like ours. */
import { Failure } from '../base/errors.js';

/** TLS alerts that can only be about the client's certificate. */
const ALERT = /alert (certificate \w+|bad certificate|unsupported certificate|unknown ca|access denied)/;
/** What nginx says under the status 400, as it finishes the handshake first. */
const NGINX = /No required SSL certificate was sent|The SSL certificate error/;

/**
 * @param {{ hasCertificate?: boolean }} route
 * @param {string} evidence
 */
export function certificateFailure({ hasCertificate }, evidence) {
  return hasCertificate
    ? new Failure(
        'connect',
        'CLIENT_CERT_REFUSED',
        `the server refuses the certificate in --cert (${evidence})`,
      )
    : new Failure('connect', 'CLIENT_CERT_NEEDED', `the server asks for a client certificate (${evidence})`);
}

/**
 * @param {{ hasCertificate?: boolean }} route
 * @param {any} error from a TLS socket
 * @param {boolean} hadKeys the two sides had agreed on a version and a cipher. After that, TLS 1.2's
 *   "handshake failure" is about the certificate
 */
export function explainAlert(route, error, hadKeys) {
  const text = String(error?.message);
  const alert = ALERT.exec(text) ?? (hadKeys ? /alert (handshake failure)/.exec(text) : null);
  return alert && certificateFailure(route, `TLS alert "${alert[1]}"`);
}

/**
 * @param {{ hasCertificate?: boolean }} route
 * @param {{ status: number, text: string }} answer
 */
export function explainPage(route, { status, text }) {
  const [words] = (status >= 400 && NGINX.exec(text)) || [];
  return words ? certificateFailure(route, `HTTP ${status}, "${words}"`) : null;
}
