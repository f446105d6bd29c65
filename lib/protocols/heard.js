/** What a server sent to a probe that it did not understand. */
import { excerpt } from '../net/excerpt.js';

const MOST_QUOTED = 5;
const QUOTED_CHARACTERS = 100;

/** @param {import('./client.js').Client} client one with a count of traffic to itself */
export function describeHeard(client) {
  const events = client.config.traffic.events.all.slice(0, MOST_QUOTED);
  if (events.length === 0) return 'The server sent no message';
  const quotes = events.map(({ name, first }) => (first ? excerpt(first, QUOTED_CHARACTERS) : name));
  return `The server sent ${events.some(({ first }) => first) ? '' : 'these events: '}${quotes.join(', ')}`;
}
