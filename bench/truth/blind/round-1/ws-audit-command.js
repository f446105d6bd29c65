// The server runs an audit command for every signal and waits for it synchronously, which blocks its event
// loop for 40 ms each time.
import { execFileSync } from 'node:child_process';
import { serve } from './ws-base.js';

// The sleep stands for a command that writes to a remote log.
function audit() {
  execFileSync('sleep', ['0.04'], { stdio: 'ignore' });
}

serve({ onSignal: audit });
