/** @typedef {import('../public.js').Identity} Identity */

/**
 * Deals each trial rows of `--users` that no earlier trial has had, for as long as they last, since a token may
 * be good for one login only.
 * @param {import('../plan/plan.js').Plan} plan
 * @param {(text: string) => void} notify
 * @returns {(count: number) => { identities: Identity[] | null, spare: Identity | null }} `spare` is for the probe
 */
export function createIdentityPool({ identities, variants, settings, command }, notify) {
  const needed =
    command === 'run'
      ? settings.repeat * variants.reduce((sum, { connections }) => sum + connections, 0)
      : Infinity;
  const spares = identities?.slice(needed) ?? [];
  let dealt = 0;
  return (count) => {
    if (!identities) return { identities: null, spare: null };
    if (dealt + count > identities.length) {
      notify(
        '--users has too few rows to give every trial its own, so identities are used again. One-time tokens will be refused.',
      );
      dealt = 0;
    }
    return { identities: identities.slice(dealt, (dealt += count)), spare: spares.pop() ?? null };
  };
}
