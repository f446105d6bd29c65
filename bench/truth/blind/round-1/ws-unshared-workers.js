// Two cluster workers each keep their own rooms, so clients of one room who reach different workers never
// hear each other.
import cluster from 'node:cluster';
import { serve } from './ws-base.js';

if (cluster.isPrimary) {
  cluster.fork();
  cluster.fork();
} else {
  serve();
}
