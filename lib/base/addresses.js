/**
 * A URL's host as sockets take it: an IPv6 address loses its brackets.
 * @param {URL} url
 */
export function hostOf(url) {
  return url.hostname.replace(/^\[|\]$/g, '');
}

/** @param {URL} url */
export function portOf(url) {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
}

/** @param {string} host */
export function isLoopback(host) {
  return host === 'localhost' || host === '::1' || /^127(\.\d+){3}$/.test(host);
}

/**
 * The URL at which this machine reaches something that listens on `host`.
 * @param {string} host
 * @param {number} port
 */
export function listeningUrl(host, port) {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}
