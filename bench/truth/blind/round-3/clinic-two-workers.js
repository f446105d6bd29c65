// Two cluster workers each keep their own rooms, so people in one room who land on different workers never
// hear each other.
import cluster from 'node:cluster';
import { serve } from './ws-base.js';

if (cluster.isPrimary) {
  cluster.fork();
  cluster.fork();
} else {
  serve();
}
