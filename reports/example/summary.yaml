formatVersion: 1
status: "complete"
verdict:
  passed: true
  text: "Passed: 700 clients joined."
aborted: null
command: "signalbench --no-of-connection=700 --no-of-concurrent-connections=5 --seed=914491"
trials:
  - trial: 1
    variant: "stock"
    status: "complete"
    failure: null
    params:
      scenario: "join"
      connections: 700
      concurrency: 5
      rate: null
      roomSize: null
      durationMs: null
      stages: null
      transport: "websocket"
      ack: "always"
      client: "fast"
      server: "open-easyrtc"
      tweak: "stock"
      messageRate: null
      payloadBytes: null
      mesh: false
      stayMs: null
      channel: null
      streams: null
      chunkBytes: null
      direction: null
      transferBytes: null
      latencyMs: null
      jitterMs: null
      loss: null
      bandwidthBytesPerSecond: null
    target:
      url: "http://127.0.0.1:42835"
      socketIo: 4
      transport: "websocket"
    durationMs: 29389.987
    clients:
      asked: 700
      joined: 700
      failed: 0
      dropped: 0
      peakOnline: 700
      peakInFlight: 5
    errorRate: 0
    rates:
      joins:
        asked: null
        achieved: 24.042093446740118
      messages:
        asked: null
        achieved: null
      deliveries:
        asked: null
        achieved: null
    latencyMs:
      roundtrip:
        count: 700
        min: 21.829
        mean: 205.4411185714285
        p50: 174.463
        p95: 425.983
        p99: 465.919
        max: 510.747
      connect:
        count: 700
        min: 19.491
        mean: 169.1737814285714
        p50: 143.103
        p95: 365.311
        p99: 393.983
        max: 426.662
      auth:
        count: 700
        min: 2.282
        mean: 36.21745714285714
        p50: 29.167
        p95: 82.047
        p99: 121.279
        max: 211.308
    slowFromClients: null
    roomUpdates:
      messages: 489300
      bytes: 167229490
      exponent: 2
    growth:
      messages: 2
      bytes: 2.01
      cpu: 1.77
    relayed:
      messages: 0
      overheard: 0
    rosters:
      checked: 32
      wrong: 0
      largestRoom: 700
    messages: null
    stages: null
    counters: {}
    upgrades: null
    throughput: null
    diagnosis: null
    retention: null
    link: null
    server:
      cpuSeconds: 31.679999999999996
      peakRssBytes: 262852608
      cpuPercent:
        min: 74.2942050520047
        mean: 108.28867949734222
        max: 138.00082800496799
      rssBytes:
        min: 63201280
        mean: 189408877.7142857
        max: 262852608
      loopDelayMs:
        min: 0.213
        mean: 73.27936936936938
        max: 173.918
      bytesRead: 16381932
      bytesWritten: 199488626
      bytesReadPerSecond:
        min: 207817.69444755948
        mean: 561281.4320561533
        max: 838992.6670190133
      bytesWrittenPerSecond:
        min: 2361111.2115961323
        mean: 6834946.250098291
        max: 9564975.78089333
      peakHeapBytes: 174930224
      peakPendingAcks: 1886
    generator:
      cpuSeconds: 12.006381
      peakRssBytes: 88305664
      cpuPercent:
        min: 16.92816985816596
        mean: 40.85913004463734
        max: 59.709837962499556
      rssBytes:
        min: 72597504
        mean: 84255995.80327868
        max: 88305664
      loopDelayMs:
        min: 0
        mean: 3.2430819672131146
        max: 20.538
      bytesRead: 197358890
      bytesWritten: 13257490
      bytesReadPerSecond:
        min: 2188249.95513728
        mean: 6778741.33405629
        max: 9141731.897651684
      bytesWrittenPerSecond:
        min: 150356.90786194245
        mean: 455342.3538396495
        max: 617935.7543128447
      limited: false
      processes: 1
    errors: []
comparisons: []
recommendation: null
thresholds: []
capacity: null
capacities: []
findings:
  - "700 clients joined, and the roundtrip only briefly went over 500 ms (p95 426 ms), with the server at 109% of a core."
  - "Room updates grow as n²: 700 joins caused 489,300 updates, with a fitted exponent of 2.0. Compare the remedy with --tweak=stock,coalesce."
  - "Each join is announced twice: 489,300 updates where 244,650 would do. The dedupe tweak drops the second."
warnings: []
