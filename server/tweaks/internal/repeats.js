/**
 * open-easyrtc announces a login when the client enters a room, and again after its token. The second is needless
 * only for a receiver that was sent the same entry, and has not since joined a room or been sent a list.
 */

/** @typedef {import('./outbox.js').Outbox} Outbox */
/** @typedef {{ json: string, time: number }} Said */

/** What has been said of one client during its login. */
export class Told {
  /** @type {Map<string, Said>} by room, for what went to all of it */
  #toAll = new Map();
  /** @type {Map<string, Map<Outbox, Said>>} by room, for what the application passed on to each */
  #toEach = new Map();

  /**
   * @param {import('./outbox.js').Notice} notice one that the whole room is about to be told
   * @returns {number} when it was last told the same, or 0
   */
  noteForAll({ change: { roomName, entry }, time }) {
    const last = this.#toAll.get(roomName);
    const json = JSON.stringify(entry);
    this.#toAll.set(roomName, { json, time });
    this.#toEach.delete(roomName);
    return last?.json === json ? last.time : 0;
  }

  /**
   * @param {Outbox} receiver
   * @param {string} roomName
   * @param {Said} said
   * @returns {number} when it was last told the same, or 0
   */
  noteFor(receiver, roomName, said) {
    const inRoom = this.#toEach.get(roomName) ?? new Map();
    const last = inRoom.get(receiver);
    this.#toEach.set(roomName, inRoom.set(receiver, said));
    this.#toAll.delete(roomName);
    return last?.json === said.json ? last.time : 0;
  }
}
