/** The server works hard outside its event loop. */
import { isServerBusy } from '../limits.js';
import { percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test({ period }, { diagnosis }) {
    const cores = diagnosis?.threadCores;
    return cores && (diagnosis.cause === 'waiting' || isServerBusy(period)) && { diagnosis, cores };
  },
  action: () => ({ id: 'change-server' }),
  words: ({ diagnosis: { late }, cores }) => ({
    name: 'work outside the event loop',
    evidence: [
      `In the profile, the server's event loop had time to spare, while work outside it used ${percent(cores)} of a core. Hashing passwords, compression and worker threads run there.`,
    ],
    advice: `Make the work that ${late?.name ?? 'the server'} gives to other threads cheaper, or give it more cores and a larger UV_THREADPOOL_SIZE.`,
  }),
};
