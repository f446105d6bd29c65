/** What a run's record keeps of its options, and what must be kept out of it. */
import { secretsInVariables } from './command-secrets.js';
import { hideSecrets } from './given.js';
import { OPTIONS, findOption } from './options.js';

/**
 * The flags that repeat this run, with secrets hidden. A plan file's values become flags too.
 * @param {import('./given.js').Given} given
 * @param {number} seed stored even when it was drawn at random
 */
export function storedFlags(given, seed) {
  const flags = OPTIONS.filter(({ flag, stored = true }) => stored && flag !== 'seed').flatMap((option) => {
    const entry = given.get(option.flag);
    const texts = (entry?.written ?? entry?.texts ?? []).map((text) => hideSecrets(option, text));
    if (option.kind === 'switch')
      return texts.map((text) => `--${option.flag}${text === 'true' ? '' : `=${text}`}`);
    return (option.kind === 'sweep' && entry ? [texts.join(',')] : texts).map(
      (text) => `--${option.flag}=${text}`,
    );
  });
  return [...flags, `--seed=${seed}`];
}

/**
 * Those of a run's stored flags that `compare` mentions when another run lacks them.
 * @param {string[]} flags
 */
export function comparedFlags(flags) {
  return flags.filter((flag) => findOption(flag.split('=', 1)[0])?.compared);
}

/** @param {{ flags: string[] }} header whether the clients go straight to a server that we started, with no proxy between */
export const isDirect = ({ flags }) => !flags.some((flag) => /^--(url|proxy)=/.test(flag));

/**
 * Every secret among the options, the identities and the environment.
 * @param {Record<string, any>} values by key, as parsed
 * @param {import('../public.js').Identity[]} identities
 * @param {string | null} [privateKey] PEM text
 */
export function* secretsOf(values, identities, privateKey) {
  yield* secretsInVariables(process.env);
  yield* privateKey?.match(/^[\w+/=]{16,}$/gm) ?? [];
  for (const { key, redact } of OPTIONS) {
    if (redact) for (const value of [values[key]].flat()) if (value) yield* redact.find(value);
  }
  for (const { headers, query, auth, credential } of identities) {
    for (const part of [headers, query, auth, credential]) yield* Object.values(part ?? {});
  }
}
