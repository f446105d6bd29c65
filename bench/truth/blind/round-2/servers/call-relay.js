// The server is healthy, and only passes offers, answers and candidates between peers.
import { serve } from './base-socket-io.js';

serve();
