/** @param {import('signalbench').TweakContext} context */
export default function slowLogin({ easyrtc, options: { ms = 50 } = {} }) {
  easyrtc.events.on('authenticate', (/** @type {any[]} */ ...args) => setTimeout(args.at(-1), ms, null));
}
