/** Every number that decides a verdict, with its reason. */
export { SLOW_MS, STORM_MS } from '../plan/thresholds.js';

// Who was busy

/** In cores of the server's busiest process. */
export const SERVER_CORES = {
  /** Its JavaScript runs on one core, so this is its limit. */
  full: 0.85,
  /** On a virtual machine a server may get less than a core, and then shows its limit by a late event loop. */
  fullIfLate: 0.6,
  /** Below this, a lack of CPU cannot be what holds it up. */
  idle: 0.3,
};
/** Every client notices an event loop that runs this late, and a reply that the server keeps this long. */
export const NOTICEABLE_MS = 100;
/** A machine is crowded when the server waits this long for a core, and wants this much of one in all. */
export const CROWDED = { starvedShare: 0.25, wantedCores: 0.5 };
/**
 * A generator is at its limit when it is always busy, or often blocked. A flooded server sends in bursts that hold up
 * a generator with time to spare, so its pauses must also be long enough to explain a share of the latency.
 */
export const GENERATOR = {
  busyShare: 0.9,
  busyForMs: 1000,
  blockedShare: 0.3,
  blockedForMs: 150,
  ofLatency: 0.25,
};

// Faults

/** A server is frozen if it stands still this long without serving anyone, or much longer working through a backlog. */
export const FROZEN_MS = { idle: 3000, working: 10_000 };
/** The load was not reached when less than this share of it was sent. It is also what counts as the same work. */
export const MOST_OF_THE_LOAD = 0.9;
/** One process has done all the work when it has this share of enough CPU time, with enough clients to spread. */
export const ONE_PROCESS = { share: 0.85, cpuSeconds: 0.1, clientsEach: 5 };
/** One client on either side of a cap may be chance. The last few who get in show whether the server was still quick. */
export const CAP = { fewestOnEachSide: 2, lastJoins: 5 };
/** An idle timeout cuts a second connection off after the same silence, give or take this. */
export const SAME_SILENCE = { share: 0.25, ms: 200 };
/**
 * In one process, each size of a room is met once. In several, no room fills and each small size is met again. With
 * no rosters, much must be lost, and the share of pairs who heard each other must match the share that arrived.
 */
export const SPLIT = { fullness: 0.9, repeats: 1.2, lossRate: 0.2, tolerance: 0.03 };
/** Pairs that always or never connect show a split once failures at random would fall that way this seldom. */
export const SPLIT_CHANCE = 0.01;
/** A queue that is being worked off delivers something within this long, so after it the rest are not on their way. */
export const DROPPED_AFTER_MS = 1500;

// Profiles

export const PROFILE = {
  /** Any server is flat out for a moment when a few clients arrive together, so work is judged over this long. */
  stretchMs: 2000,
  /** Libraries have work to do in any server, so they must nearly fill the time. */
  busyShare: 0.75,
  /** The user's own code and the collector should take little, and blocking is waste at any level. */
  ownShare: 0.25,
  blockedShare: 0.1,
  /** Joins that are over within a stretch are held up by own code and blocking, or by threads, that fill this much. */
  burstShare: 0.5,
  /** It has stalled after several noticeable turns of the loop, or one that is slow by itself. */
  stalls: 3,
  /** The share of the work that makes one of these the cause. A healthy server blocks for none, and collects for a tenth. */
  dominant: { blocked: 1 / 3, gc: 0.2 },
  /** A kind of work is worth a tweak, or a word, from this share. */
  notableShare: 0.2,
};
export const LATE = {
  /** The clients' own times also hold the way there and back, so they must show more than the server's. */
  atClientsMs: 200,
  /** A few slow replies are a cold start. */
  fewestReplies: 3,
  /** A loop that is the bottleneck is never idle while it owes a reply. */
  idleShare: 1 / 3,
};
/** The compiler and the collector have threads too, but those work only as hard as the event loop does. */
export const THREADS = { timesTheLoop: 2, shareOfWait: 0.5, leastMs: 1000 };

// Leaks

/** Less growth than this cannot be told from compiled code and caches or, in resident memory, from the heap's own. */
export const LEAK_FLOORS = {
  live: { bytesPerVisit: 2000, bytesInAll: 1e6 },
  resident: { bytesPerVisit: 20_000, bytesInAll: 12e6 },
};
/** Slower growth than the floor must reach this many times its total before it stands out. */
export const SLOW_LEAK_TIMES = 5;
/** A server is cleared only by a run that would have shown a leak of this much a visit, and saw far less. */
export const CLEARING_BYTES_PER_VISIT = { visible: 10_000, seen: 3000 };

/** A run that cannot tell whether there is a leak is advised to last this many times as long. */
export const LONGER = 5;

// Stages

export const ONSET = {
  /** A timer has slowed when its median is noticeable, and this many times its calm one. */
  times: 5,
  /** Fewer readings afterwards do not show that it came right. */
  fewestReadings: 5,
  /** One slow second is a hiccup, unless what began in it took this long. */
  stallMs: 1000,
  /** It is constant if it begins within the first few slices, well below the peak, and shows most of the time. */
  constant: { firstSlices: 3, ofPeak: 0.5, ofTime: 0.8 },
};

// Growth

/** An exponent is read as n² from the one, and as in step with the clients up to the other. */
export const EXPONENT = { quadratic: 1.7, linear: 1.15 };
export const FLOOD = {
  /** Announcing each join gives n², and sending everyone the whole list gives n³. */
  exponent: 2.5,
  /** The bytes lag or lead the count of joins by those in flight, which bends a shorter curve. */
  fewestJoins: 20,
  joinsForEachInFlight: 4,
  /** An event floods when it is most of what the clients get, and more than a few pages' worth in all. */
  share: 0.5,
  bytes: 1e6,
  /** Less than this keeps neither end busy, so it cannot be what made the joins slow. */
  bytesPerSecond: 5e6,
};
/** In a run of at most this many times -c, the joins that met a cold server are enough to set the p95. */
export const COLD_JOINS = 20;

// Comparisons

/** A ratio nearer to 1 than this is not worth a verdict, however certain. */
export const NEGLIGIBLE = 1.02;
/** A figure has got worse from this ratio, or from far more where one trial shows no noise. A time must also rise this much. */
export const REGRESSION = { repeated: 1.2, single: 2, ms: 5 };
export const TREND = {
  fewestRuns: 3,
  /** A run is held against the median of this many before it, which one odd run does not move. */
  levelRuns: 3,
  /** Runs on different days differ more than the trials of one do, so a change must stand out from the usual step. */
  timesTheUsualStep: 4,
};
/** Costs and speeds that differ by less than this ratio are level. */
export const LEVEL = 1.1;
/** The repeats that are advised where one trial cannot tell. */
export const ADVISED_REPEATS = 5;
/** A gate that cannot tell goes on until it has run this many times the planned repeats. */
export const MOST_GATE_REPEATS = 3;

// Searches

/** A search stops when the answer is known this closely. `diagnose` has more to do, so it settles for less. */
export const RESOLUTION = { capacity: 0.05, diagnose: 0.1 };
/** The trials at one count. With plenty of readings, three outvote one that was disturbed. */
export const REPEATS = { usual: 3, most: 5 };
/** A figure within this share of its limit may fall on the other side on another day. */
export const CLOSE = 0.15;
/** How unlikely the slow readings must be on a server that just meets the threshold. */
export const CHANCE = { suspicious: 0.1, telling: 0.01, certain: 1e-9 };
/**
 * In readings that a percentile allows to be slow. With the fewest, a server that just fails would show it 19 times
 * in 20.
 */
export const SLOW_READINGS = { fewest: 2.95, plenty: 10 };
/** A search follows a tweak, or is told to go on, up to this many times as far. */
export const REACH = 4;

/** After a count fails to hold, these shares of it are held in turn. */
export const HOLD_RETREATS = [0.75, 0.5, 0.2];
/** Under a limit on the rate, a search goes no higher than the count that gets in within this time. */
export const LONGEST_ARRIVAL_MS = 30_000;

/**
 * A figure is climbing when each third of the action is above the one before by a fair part of the whole rise, and
 * that rise is too large to be noise. A latency must also be on course to pass its limit within the horizon. Resident
 * memory takes long to level off, so it must rise further than the live heap, and for longer.
 */
export const CLIMB = {
  part: 0.25,
  ms: 30,
  horizonMs: 120_000,
  queuedBytes: 2e6,
  liveBytes: 15e6,
  residentBytes: 80e6,
  memoryMs: 15_000,
};
/** Joining or leaving is an illness of its own when the server is flat out for long enough, at this cost for each client. */
export const COSTLY = { msEach: 15, forMs: 500 };

// Experiments

export const EXPERIMENT = {
  /** Long enough for a limit that counts by the second to show its rate, and for most periodic jobs to run. */
  arrivalMs: 4000,
  idleMs: 8000,
  /** An arrival stays this far below the rate that the server let in. */
  ofTheRate: 0.9,
  /** A cap lets in the same number at any speed, give or take this share. */
  sameCount: 0.02,
  /** A server with no load should use far less than this of a core. */
  idleCores: 0.2,
  /** A change matters when it makes a message this many times dearer or cheaper. Halving a room can give 2 at most. */
  ratio: 1.35,
  /** One or two quick pings may have slipped in between the calls that block a server. */
  fewestPings: 3,
};

// Forecasts

export const FORECAST = {
  /** This much of the start of the traffic is left to the compiler. */
  warmShare: 0.25,
  /** Taking in a message costs a server about as much as sending three, and so many bytes as much as one. */
  traffic: { send: 3, bytes: 5000 },
  /** A server has carried the target's traffic when it kept up with a little more. */
  trafficMargin: 1.1,
  /** The clients send faster until the server is this busy, and less so where a profiler adds its own work. */
  busyCores: 0.85,
  profiledCores: 0.5,
  /** A pace is tried only if it differs this much from the last, and no more than this at once. */
  paceStep: { least: 1.2, most: 8, back: 2 },
  mostPaces: 3,
  /** Twice as busy a server pays at most 2 to this power less for each message. */
  mostSaving: 0.3,
  /** The same traffic costs more over more connections, by this power of their number. Plain relays show 0.1 to 0.25. */
  spreading: { mid: 0.05, high: 0.2, most: 0.3 },
  /** Standard deviations between trials, as shares. */
  noise: {
    counted: 0.002,
    process: 0.06,
    function: 0.15,
    least: { joining: 0.015, steady: 0.001 },
    live: { bytes: 1e5, share: 0.01 },
    resident: { bytes: 3e6, share: 0.1 },
  },
  /** Totals cannot show a scan plainly, so they are believed from one and a half standard deviations. */
  priceOfTotals: 2,
  /**
   * How far the truth may lie from the model. `spread` is the machine's own noise, `steep` that of a term that does not
   * follow the traffic, and `unseen` the share of the highest count's CPU that may be a scan too small to see.
   */
  doubt: {
    profiled: { spread: { steady: 1.15, joining: 1.22 }, steep: 0.4, unseen: { mid: 0.01, high: 0.03 } },
    unprofiled: { spread: { steady: 1.15, joining: 1.3 }, steep: 0.4, unseen: { mid: 0.05, high: 0.13 } },
    memory: { spread: 1.12, youngBytes: 20e6, youngShare: 0.6, timesLive: { low: 0.9, mid: 1.1, high: 1.4 } },
    heap: { low: 0.9, mid: 1, high: 1.1 },
  },
  /** Where each gives out: in cores for a process, of the heap's limit, and for the middle join of its threshold. */
  full: {
    cores: { low: 0.9, mid: 1, high: 1.15 },
    heap: { low: 0.75, mid: 0.87, high: 1 },
    joins: { low: 0.75, mid: 0.85, high: 1 },
  },
  /**
   * The model fails its test when the highest count is this many times off, and by more than the floor. A server that
   * is cheaper than predicted has only warmed up, so that way allows more.
   */
  miss: {
    ...{ counted: 1.05, above: 1.35, below: 2.5 },
    floor: { messages: 10, bytes: 2000, joining: 0.3, steady: 0.04, memory: 5e6 },
  },
  /** What grows faster than the clients is named from this share at the target. */
  notableShare: 0.1,
  /** A process should carry this share of the count at which it gives out. */
  processShare: 0.7,
};

// --abort-on-fail

/** The rest of a trial may bring readings this much faster than its best second. With no timetable, the server decides. */
export const HEADROOM = { paced: 1.5, unpaced: 10 };
