/** One client's cookies, by the standard. The library is loaded only when a cookie has to be sent back. */
import { createRequire } from 'node:module';

/** A browser keeps as many for one site, of this size each. */
const MAX_COOKIES = 180;
const MAX_COOKIE_BYTES = 4096;

/** @type {typeof import('tough-cookie') | undefined} */
let library;

/**
 * @param {string} head an HTTP answer's status line and headers
 * @returns {string[]} its Set-Cookie headers
 */
export const cookiesIn = (head) =>
  Array.from(head.matchAll(/^set-cookie:(.*)$/gim), ([, line]) => line.trim());

export class Cookies {
  /** @type {import('tough-cookie').CookieJar | null} */
  #jar = null;
  /** @type {{ line: string, url: string, now: Date }[]} set, and not yet read; a WebSocket client never needs them */
  #unread = [];
  #lastLine = '';
  /** @type {{ url: string, header: string, until: number } | null} polling asks the same again and again */
  #answer = null;

  /**
   * @param {string} line a Set-Cookie header
   * @param {string} url what was asked for, without its query
   * @returns {boolean} whether it is news
   */
  keep(line, url) {
    if (line.length > MAX_COOKIE_BYTES) return false;
    const isRepeat = line === this.#lastLine;
    if (isRepeat && !/max-age/i.test(line) && url === this.#answer?.url) return false;
    this.#lastLine = line;
    this.#answer = null;
    if (this.#unread.push({ line, url, now: new Date() }) > MAX_COOKIES) this.#read();
    return !isRepeat;
  }

  /**
   * @param {string} url without its query
   * @returns {string} the Cookie header for a request
   */
  headerFor(url) {
    if (this.#answer?.url !== url || Date.now() >= this.#answer.until) {
      const cookies = this.#read().getCookiesSync(url, { sort: true });
      this.#answer = {
        url,
        header: cookies.map((cookie) => cookie.cookieString()).join('; '),
        until: Math.min(...cookies.map((cookie) => cookie.expiryTime() ?? Infinity)),
      };
    }
    return this.#answer.header;
  }

  #read() {
    library ??= /** @type {typeof import('tough-cookie')} */ (createRequire(import.meta.url)('tough-cookie'));
    const jar = (this.#jar ??= new library.CookieJar(undefined, { looseMode: true }));
    if (this.#unread.length === 0) return jar;
    for (const { line, url, now } of this.#unread.splice(0)) {
      const cookie = library.Cookie.parse(line, { loose: true });
      if (!cookie) continue;
      // The library would count Max-Age from the cookie's last use, and the standard counts it from now.
      if (typeof cookie.maxAge === 'number') {
        cookie.expires = new Date(Math.min(Math.max(0, now.getTime() + 1000 * cookie.maxAge), 8e15));
        cookie.maxAge = null;
      }
      jar.setCookieSync(cookie, url, { now, ignoreError: true });
    }
    // The memory store answers at once. A fresh jar also forgets the paths and domains of what is dropped.
    jar.store.getAllCookies((_, all = []) => {
      if (all.length <= MAX_COOKIES && all.every((cookie) => cookie.TTL() > 0)) return;
      jar.removeAllCookiesSync();
      for (const cookie of all.filter((each) => each.TTL() > 0).slice(-MAX_COOKIES))
        jar.store.putCookie(cookie, () => {});
    });
    return jar;
  }
}
