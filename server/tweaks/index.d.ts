import type { Tweak } from './tweak.js';

export type { Tweak, TweakContext, TweakMeta, TweakParameter } from './tweak.js';
export const stock: Tweak;
export const batch: Tweak;
export const dedupe: Tweak;
export const broadcast: Tweak;
export const coalesce: Tweak;
export const relay: Tweak;
export const rooms: Tweak;
export const silent: Tweak;
export const noRoster: Tweak;
