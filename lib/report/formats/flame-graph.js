/** The flame graph of the HTML report: plain elements, with its own styles and a few lines that zoom it. */
import { formatMs, formatShare } from '../../base/format.js';
import { escapeMarkup as escape } from './markup.js';

/** @typedef {NonNullable<NonNullable<import('../../record/stored-run.js').StoredTrial['profile']>['flame']>} Flame */

const GROUPS = {
  own: { label: 'your code', colour: '#f5a742', kinds: ['own'] },
  easyrtc: { label: 'EasyRTC and tweaks', colour: '#8cc8ee', kinds: ['listener', 'easyrtc', 'tweak'] },
  library: { label: 'other libraries', colour: '#9ad9c0', kinds: ['socket', 'library'] },
  unmapped: { label: 'a bundle with no source map', colour: '#d9c2ec', kinds: ['unmapped'] },
  node: { label: 'Node.js and native code', colour: '#d3d7db', kinds: [] },
};
const STYLE = `
.flame-frame { max-height: 36rem; overflow: hidden auto; border: 1px solid var(--line); }
.flame { position: relative; overflow: hidden; height: calc(var(--rows) * 18px); --from: 0; --span: 1; }
.flame button { position: absolute; box-sizing: border-box; top: calc(var(--row) * 18px); height: 17px;
  --left: max(0, (var(--x) - var(--from)) / var(--span)); left: calc(100% * var(--left));
  width: calc(100% * (min(1, (var(--x) + var(--w) - var(--from)) / var(--span)) - var(--left)) - 1px);
  padding: 0; border: 0; overflow: hidden; color: #15181c; font: 11px/17px system-ui, sans-serif;
  text-align: left; text-indent: 3px; white-space: nowrap; cursor: pointer; }
.flame button:hover, .flame button:focus-visible { filter: brightness(0.85); }
.flame-key span { margin-right: 0.4rem; padding: 0.1rem 0.4rem; color: #15181c; font-size: 0.85rem; white-space: nowrap; }
${Object.entries(GROUPS)
  .map(([name, { colour }]) => `.flame-${name} { background: ${colour}; }`)
  .join('\n')}`;
const ZOOM = `for (const graph of document.querySelectorAll('.flame')) graph.onclick = ({ target: { style } }) => {
  graph.style.setProperty('--from', style.getPropertyValue('--x') || 0);
  graph.style.setProperty('--span', style.getPropertyValue('--w') || 1);
};`;

/** A call that has this share of its caller's time is all that the caller did. */
const NEARLY_ALL = 0.95;

/** @param {Flame[number]} frame */
const groupOf = ({ kind }) =>
  Object.entries(GROUPS).find(([, { kinds }]) => kinds.some((each) => each === kind))?.[0] ?? 'node';

/**
 * Keeps only the two ends of a chain of library calls. An EasyRTC login is dozens deep, which would push the
 * function at fault out of sight.
 * @param {Flame} flame in drawing order
 * @returns {Flame}
 */
export function shortenChains(flame) {
  /** @type {Flame} */
  const stack = [];
  const [heirs, passers] = [new Set(), new Set()];
  for (const frame of flame) {
    const caller = stack[frame.depth - 1];
    stack[frame.depth] = frame;
    if (!caller || frame.kind === 'own' || groupOf(frame) !== groupOf(caller)) continue;
    if (frame.ms < NEARLY_ALL * caller.ms) continue;
    heirs.add(frame);
    passers.add(caller);
  }
  const depths = [0];
  return flame.flatMap((frame) => {
    const depth = depths[frame.depth];
    if (depth === undefined) return [];
    const isInside = heirs.has(frame) && passers.has(frame);
    depths[frame.depth + 1] = isInside ? depth : depth + 1;
    return isInside ? [] : { ...frame, depth };
  });
}

/**
 * Each frame starts where its caller does, or where the last of its siblings ended.
 * @param {Flame} flame in drawing order
 * @returns {(Flame[number] & { x: number, width: number })[]} as shares of the whole
 */
export function layOutFlame(flame) {
  const totalMs = flame.reduce((sum, { depth, ms }) => sum + (depth === 0 ? ms : 0), 0) || 1;
  const nextX = [0];
  return flame.flatMap((frame) => {
    const x = nextX[frame.depth];
    if (x === undefined) return [];
    const width = frame.ms / totalMs;
    nextX.splice(frame.depth, Infinity, x + width, x);
    return { ...frame, x, width };
  });
}

/** @param {Flame} flame */
function renderGraph(flame) {
  const frames = layOutFlame(shortenChains(flame));
  const buttons = frames.map((frame) => {
    const { name, file, line, depth, ms, x, width } = frame;
    const label = file ? `${name} ${file.split('/').at(-1)}:${line}` : name;
    const title = `${name}${file ? ` ${file}:${line}` : ''}: ${formatMs(ms)}, ${formatShare(width)}`;
    const place = `--row:${depth + 1};--x:${x.toFixed(5)};--w:${width.toFixed(5)}`;
    return `<button class="flame-${groupOf(frame)}" style="${place}" title="${escape(title)}">${escape(label)}</button>`;
  });
  const rows = 2 + frames.reduce((deepest, { depth }) => Math.max(deepest, depth), 0);
  const whole = '<button class="flame-node" style="--row:0;--x:0;--w:1">all work</button>';
  return `<div class="flame-frame"><div class="flame" style="--rows:${rows}">${whole}\n${buttons.join('\n')}</div></div>`;
}

/**
 * @param {{ title: string, flame: Flame }[]} graphs
 * @returns {string} nothing without any
 */
export function renderFlameGraphs(graphs) {
  if (graphs.length === 0) return '';
  const drawn = new Set(graphs.flatMap(({ flame }) => flame.map(groupOf)));
  const key = Object.entries(GROUPS)
    .filter(([name]) => drawn.has(name))
    .map(([name, { label }]) => `<span class="flame-${name}">${label}</span>`);
  const caption = `<p class="caption flame-key">A function is as wide as the time that the server ran or was blocked in it, and what it calls hangs below it. A chain of library calls is shown by its two ends. Click one to zoom in, and the top bar to zoom out.<br>${key.join(' ')}</p>`;
  const parts = graphs.map(
    ({ title, flame }) => `<h3>${escape(title)}</h3>\n${caption}\n${renderGraph(flame)}`,
  );
  return `<style>${STYLE}</style>\n${parts.join('\n')}\n<script>${ZOOM}</script>`;
}
