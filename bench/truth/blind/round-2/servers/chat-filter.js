// For every message, resemblesBannedWord computes an edit distance to each word of a long list, which uses
// up the CPU.
import { serve } from './base-socket-io.js';

const bannedWords = Array.from({ length: 2000 }, (_, index) => `banned${index}`);
const row = new Uint16Array(32);

function resemblesBannedWord(text) {
  for (const word of bannedWords) {
    for (let j = 0; j <= word.length; j++) row[j] = j;
    for (let i = 0; i < text.length; i++) {
      let diagonal = 0;
      for (let j = 1; j <= word.length; j++) {
        const replaced = diagonal + (text.charCodeAt(i) === word.charCodeAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, row[j] + 1, row[j - 1] + 1);
      }
      if (row[word.length] <= 1) return true;
    }
  }
  return false;
}

serve({
  onSay(client, message, relay) {
    if (!resemblesBannedWord(JSON.stringify(message.data).slice(0, 120))) relay(message);
  },
});
