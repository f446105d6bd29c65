// The listener admits 70 connections and closes any further one without an answer, however slowly they
// arrive.
import { serve } from './base-ws.js';

serve().maxConnections = 70;
