/** Sending to many is a cost of the room's size, and no fault of the code that asks for it. */
import { calleeOf, isUsers, keyOf, pathOf, placeKey } from './owners.js';

/** @typedef {import('./owners.js').Charge & { stack: import('./owners.js').Frame[], hits: number }} Charged */

/** In a room of four, one send in three is marked as one of many. */
const VOTES = { many: 3, few: -1 };

/**
 * A broadcast is encoded before anybody knows its receivers, and its first few sends look like replies. So all that a
 * chain of calls spends in the sockets is fan-out, if its messages went to many.
 * @param {Charged[]} nodes those that are fan-out get a new site
 */
export function chargeFanOut(nodes) {
  // EasyRTC's two costs are known by name, and each has its own tweak.
  const open = nodes.filter(({ site }) => site.owner !== 'fan-out' && site.owner !== 'relay');
  /** @param {Charged} node */
  const callerOf = ({ site, stack }) => `${keyOf(site)} ${pathOf(stack)}`;
  /** @param {Charged} node one function may both reply and broadcast */
  const chainOf = (node) =>
    `${callerOf(node)} ${placeKey(calleeOf(node.stack, node.stack.findIndex(isUsers)) ?? node.site)}`;
  /** @type {Map<string, number>} */
  const leads = new Map();
  for (const node of open) {
    if (node.receivers)
      leads.set(chainOf(node), (leads.get(chainOf(node)) ?? 0) + VOTES[node.receivers] * node.hits);
  }

  for (const node of open) {
    const isInSockets = node.isSending || node.receivers;
    if (!isInSockets || (leads.get(chainOf(node)) ?? 0) <= 0) continue;
    /** @type {import('./owners.js').Site} */
    const site = {
      name: '(sending to many)',
      file: null,
      line: null,
      owner: 'fan-out',
      from: callerOf(node),
    };
    Object.assign(node, { site, isSending: true, isTransport: false });
  }
}
