import { ownRosterList } from '../hooks/roster-list.js';

/**
 * Builds no roster for a newcomer, who learns only of those who join or change later.
 * @param {import('../../lib/public.js').TweakContext} context
 */
export default function noRoster({ easyrtc }) {
  ownRosterList(easyrtc, (_connection, _room, ownEntry) => ({ clientList: ownEntry }));
}
