import type { TweakContext } from './public.js';

/** Installs the tweak. Call it before `easyrtc.listen`. */
export default function tweak(context: TweakContext): void;
