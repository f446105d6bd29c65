/** Who made the Buffers that are still alive. Their bytes lie outside the heap, where V8's sampler does not look. */
import { callSites } from './call-sites.js';

const MAKERS = /** @type {const} */ (['alloc', 'allocUnsafe', 'allocUnsafeSlow', 'from', 'concat']);
const BYTES_PER_SAMPLE = 32_768;

export function watchBuffers() {
  /** @type {{ memory: WeakRef<object>, bytes: number, stack: import('./call-sites.js').Frame[] }[]} */
  let samples = [];
  /** @type {Map<string, import('./call-sites.js').Frame[]>} so that a sample adds little to the heap that is measured */
  const stacks = new Map();
  /** @type {WeakSet<object>} */
  const sampled = new WeakSet();

  /** @param {Buffer} made */
  function sample(made) {
    // A small Buffer is a slice of a shared pool, and counts for its own length only.
    if (Math.random() * BYTES_PER_SAMPLE >= made.length || sampled.has(made)) return;
    sampled.add(made);
    const stack = callSites();
    const key = JSON.stringify(stack);
    if (!stacks.has(key)) stacks.set(key, stack);
    const bytes = Math.max(made.length, BYTES_PER_SAMPLE);
    samples.push({ memory: new WeakRef(made), bytes, stack: stacks.get(key) ?? stack });
  }

  const originals = Object.fromEntries(MAKERS.map((name) => [name, /** @type {Function} */ (Buffer[name])]));
  for (const name of MAKERS) {
    Buffer[name] = function (/** @type {unknown[]} */ ...args) {
      const made = originals[name].apply(this, args);
      sample(made);
      return made;
    };
  }

  return {
    /** Call it after a garbage collection. */
    read() {
      samples = samples.filter(({ memory }) => memory.deref());
      /** @type {Map<import('./call-sites.js').Frame[], number>} */
      const totals = new Map();
      for (const { stack, bytes } of samples) totals.set(stack, (totals.get(stack) ?? 0) + bytes);
      return [...totals].map(([stack, bytes]) => ({ stack, bytes }));
    },
    stop: () => void Object.assign(Buffer, originals),
  };
}
