/** Reads `--cert` and `--key`, and refuses what no server could accept. No message quotes either file. */
import { X509Certificate, createPrivateKey } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { UsageError, messageOf } from '../base/errors.js';
import { readTextFile } from './text-file.js';

const PASSPHRASE = 'SIGNALBENCH_KEY_PASSPHRASE';
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const CONVERT = 'A .p12 or .pfx file becomes one with "openssl pkcs12 -in FILE -out client.pem -nodes"';

/**
 * @param {string} certPath it may hold the key too
 * @param {string | null} keyPath
 * @returns {{ cert: string, key: string }} PEM text, the key decrypted
 */
export function readClientCertificate(certPath, keyPath) {
  const certText = readPem(certPath);
  const chain = (certText.match(CERTIFICATE) ?? []).map((pem) => {
    try {
      return new X509Certificate(pem);
    } catch {
      throw new UsageError(`--cert: a certificate in ${certPath} is damaged; export it again`);
    }
  });
  if (chain.length === 0) {
    throw new UsageError(
      `--cert: ${certPath} holds no certificate; give a PEM file with "BEGIN CERTIFICATE" in it. ${CONVERT}`,
    );
  }
  const keyText = keyPath ? readPem(keyPath) : certText;
  if (!keyText.includes('PRIVATE KEY-----')) {
    throw new UsageError(
      keyPath
        ? `--key: ${keyPath} holds no private key; give a PEM file with "PRIVATE KEY" in it`
        : `--cert: ${certPath} holds no private key; give its key with --key`,
    );
  }
  const key = openKey(keyText, keyPath ? `--key: ${keyPath}` : `--cert: the key in ${certPath}`);
  const own = chain.find((each) => each.checkPrivateKey(key));
  if (!own) {
    throw new UsageError(
      `The key in ${keyPath ?? certPath} does not belong to the certificate in ${certPath}; give --key the one that it was made with`,
    );
  }
  const pair = {
    cert: [own, ...chain.filter((each) => each !== own)].join(''),
    key: String(key.export({ type: 'pkcs8', format: 'pem' })),
  };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw new UsageError(`--cert: TLS cannot use ${certPath} (${messageOf(error)}); have a new one made`);
  }
  return pair;
}

/**
 * @param {string} path
 * @returns {string} nothing for a binary file
 */
function readPem(path) {
  if (/-----BEGIN|[\w+/]{64}\s|[A-Za-z\d+]{100}/.test(path))
    throw new UsageError('--cert and --key take the path of a file, not its text; save the text in one');
  try {
    return readTextFile(path, 10e6);
  } catch (error) {
    if (messageOf(error).includes('not UTF-8')) return '';
    throw error;
  }
}

/**
 * @param {string} pem
 * @param {string} subject
 */
function openKey(pem, subject) {
  const passphrase = process.env[PASSPHRASE] ?? '';
  try {
    return createPrivateKey({ key: pem, passphrase });
  } catch {
    if (!pem.includes('ENCRYPTED')) throw new UsageError(`${subject} is damaged; export it again`);
    throw new UsageError(
      passphrase
        ? `${subject} does not open with the passphrase in ${PASSPHRASE}; check it`
        : `${subject} is encrypted; put its passphrase in the environment as ${PASSPHRASE}`,
    );
  }
}
