import { writeFile } from 'node:fs/promises';
import { Session } from 'node:inspector/promises';

/** @typedef {{ functionName: string, url: string, lineNumber: number }} CallFrame */

const TOP_FUNCTIONS = 12;

/** Starts CPU and heap sampling. The function it returns saves both profiles and lists their top functions. */
export async function startProfiler() {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  await session.post('HeapProfiler.startSampling');

  return async (/** @type {string} */ pathStem) => {
    const { profile: cpu } = await session.post('Profiler.stop');
    const { profile: heap } = await session.post('HeapProfiler.stopSampling');
    await writeFile(`${pathStem}.cpuprofile`, JSON.stringify(cpu));
    await writeFile(`${pathStem}.heapprofile`, JSON.stringify(heap));
    const busy = cpu.nodes.filter(({ callFrame }) => callFrame.functionName !== '(idle)');
    /** @type {(node: typeof heap.head) => [CallFrame, number][]} */
    const allocations = (node) => [[node.callFrame, node.selfSize], ...node.children.flatMap(allocations)];
    return {
      cpu: rank(busy.map((node) => [node.callFrame, node.hitCount ?? 0])),
      heap: rank(allocations(heap.head)),
    };
  };
}

/** @param {[CallFrame, number][]} weights */
function rank(weights) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  let sum = 0;
  for (const [{ functionName, url, lineNumber }, weight] of weights) {
    const file = url.includes('/node_modules/')
      ? url.split('/node_modules/').at(-1)
      : url.split('/').slice(-2).join('/');
    const name = `${functionName || '(anonymous)'}${file ? ` ${file}:${lineNumber + 1}` : ''}`;
    totals.set(name, (totals.get(name) ?? 0) + weight);
    sum += weight;
  }
  const top = [...totals].filter(([, weight]) => weight > 0).sort((a, b) => b[1] - a[1]);
  return top.slice(0, TOP_FUNCTIONS).map(([name, weight]) => ({ name, share: weight / sum }));
}
