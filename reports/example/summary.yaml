formatVersion: 1
status: complete
command: signalbench --no-of-connection=700 --no-of-concurrent-connections=5
  --seed=630106
trials:
  - trial: 1
    variant: stock
    status: complete
    failure: null
    params:
      scenario: join
      connections: 700
      concurrency: 5
      rate: null
      roomSize: null
      durationMs: null
      transport: websocket
      ack: always
      client: fast
      server: open-easyrtc
      tweak: stock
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
      url: http://127.0.0.1:33683
      socketIo: 4
      transport: websocket
    durationMs: 35079.344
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
        achieved: 20.131478108340485
      messages:
        asked: null
        achieved: null
    latencyMs:
      roundtrip:
        count: 700
        min: 23.818
        mean: 245.78136285714285
        p50: 218.367
        p95: 500.991
        p99: 567.295
        max: 670.287
      connect:
        count: 700
        min: 20.447
        mean: 201.32852999999992
        p50: 182.527
        p95: 427.775
        p99: 472.319
        max: 579.727
      auth:
        count: 700
        min: 2.874
        mean: 44.40866428571428
        p50: 36.095
        p95: 106.559
        p99: 137.471
        max: 183.934
    slowFromClients: 641
    roomUpdates:
      messages: 489300
      bytes: 167229490
      exponent: 2
    growth:
      messages: 2
      bytes: 2.01
      cpu: 1.82
    rosters:
      checked: 32
      wrong: 0
      largestRoom: 700
    messages: null
    counters: {}
    throughput: null
    retention: null
    link: null
    server:
      cpuSeconds: 37.550000000000004
      peakRssBytes: 265879552
      cpuPercent:
        min: 4.9398084342314945
        mean: 107.1300237526236
        max: 139.64181873494485
      rssBytes:
        min: 63889408
        mean: 194878347.63636363
        max: 265879552
      loopDelayMs:
        min: 0.511
        mean: 86.38041780821918
        max: 222.351
      bytesRead: 16382982
      bytesWritten: 199489026
      bytesReadPerSecond:
        min: 0
        mean: 467400.36230204307
        max: 1237574.5660090805
      bytesWrittenPerSecond:
        min: 0
        mean: 5691414.263242862
        max: 11232627.557112165
      peakHeapBytes: 180985816
      peakPendingAcks: 2766
    generator:
      cpuSeconds: 14.731231
      peakRssBytes: 88047616
      cpuPercent:
        min: 13.648232518773598
        mean: 42.012138748690646
        max: 58.1344712075291
      rssBytes:
        min: 70475776
        mean: 84735018.08219178
        max: 88047616
      loopDelayMs:
        min: 0
        mean: 2.845945205479452
        max: 19.948
      bytesRead: 197358912
      bytesWritten: 13257656
      bytesReadPerSecond:
        min: 861068.5923178081
        mean: 5630691.316958799
        max: 7577101.772782715
      bytesWrittenPerSecond:
        min: 68570.70825304813
        mean: 378243.7173266679
        max: 514859.7087756632
      limited: false
      processes: 1
    errors: []
comparisons: []
recommendation: null
thresholds: []
capacity: null
capacities: []
findings:
  - The roundtrip passed 500 ms at 641 clients, with the server at 108% of a
    core.
  - "Room updates grow as n²: 700 joins caused 489,300 updates, with a fitted
    exponent of 2.0. Compare the remedies with --tweak=stock,coalesce,rooms."
  - "Each join is announced twice: 489,300 updates where 244,650 would do. The
    dedupe tweak drops the second."
warnings: []
