/** The tester ran out of open files or local ports. */
import { isOfClass } from '../../../base/error-codes.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'tester',
  explains: ['error'],
  test: ({ error }) => isOfClass(error, 'exhausted') && {},
  action: () => ({ id: 'change-tester' }),
  words: () => ({
    name: "a limit of the tester's machine",
    evidence: ["The tester's own machine refused it a connection, so the server was not asked."],
  }),
};
