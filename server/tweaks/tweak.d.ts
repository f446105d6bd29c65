export interface TweakContext {
  /** The `easyrtc` or `open-easyrtc` module. Every tweak but `batch` needs it. */
  easyrtc?: any;
  /** The Socket.IO server. */
  io?: any;
  /** Numbers, with durations in milliseconds and sizes in bytes. */
  options?: Record<string, any>;
}

export interface TweakParameter {
  kind: 'duration' | 'size' | 'count';
  means: string;
  default: number;
  least: number;
  most: number;
}

export interface TweakMeta {
  name: string;
  /** The library that it changes. */
  library: 'easyrtc' | 'ws' | null;
  does: string;
  /** How a client or a listener can tell it from the stock server, or `nothing`. */
  givesUp: string;
  parameters: Record<string, TweakParameter>;
  /** The longest that it holds back a message or an update, given a value for each parameter. */
  delayMs(options: Record<string, number>): number;
  /** `split` rosters are right, but hold only one part of the room. */
  rosters: 'right' | 'split' | 'stale' | 'partial';
  reduces: ('roomUpdates' | 'messages')[];
  /** Two such tweaks cannot be combined. */
  ownsFanOut: boolean;
}

export interface Tweak {
  /** Installs the tweak. Call it once the server is created, and before `easyrtc.listen`. */
  (context?: TweakContext): void;
  default: Tweak;
  meta: TweakMeta;
}

export const meta: TweakMeta;
declare const tweak: Tweak;
export { tweak as default, tweak as 'module.exports' };
