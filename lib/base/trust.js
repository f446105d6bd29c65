import { rootCertificates } from 'node:tls';

/**
 * TLS options that trust `--ca` as well as the usual authorities, which Node's own `ca` option would replace.
 * @param {string | null} ca PEM text
 */
export function trustAlso(ca) {
  return ca ? { ca: [ca, ...rootCertificates] } : {};
}
