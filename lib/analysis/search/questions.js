/** The question of each experiment, by its file in experiments/, in the order in which they are asked. */

/** @type {Record<string, string>} */
export const QUESTIONS = {
  'warm-up': 'Is it slow only at first?',
  'join-slower': 'Does a slower arrival help?',
  'let-some-leave': 'Does a newcomer get in once somebody leaves?',
  'no-slow-clients': 'Do the slow clients hurt the others?',
  'no-clients': 'Is the server busy with no load too?',
  'half-rate': 'Does half the rate help?',
  'half-room': 'Do smaller rooms help?',
  'idle-crowd': 'Do clients who only sit there make messages dearer?',
  'traffic-apart': 'Has the traffic a limit of its own?',
};
