formatVersion: 1
status: "complete"
verdict:
  passed: true
  text: "Passed: 700 clients joined."
problems: []
next:
  id: "compare-tweak"
  text: "Nothing needs to change for this load. To go on, see what the coalesce tweak saves of the room updates."
  args:
    - "--no-of-connection=700"
    - "--no-of-concurrent-connections=5"
    - "--tweak=stock,coalesce"
experiments: []
aborted: null
command: "signalbench --no-of-connection=700 --no-of-concurrent-connections=5 --seed=619152"
trials:
  - trial: 1
    variant: "stock"
    role: null
    failure: null
    target:
      url: "http://127.0.0.1:45525"
      socketIo: 4
      transport: "websocket"
      compression: null
    reading: "prompt"
    status: "complete"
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
      senders: null
      impaired: null
      restartAtMs: null
      rooms: null
    durationMs: 21325.203
    clients:
      asked: 700
      joined: 700
      failed: 0
      dropped: 0
      peakOnline: 700
      peakInFlight: 5
    errorRate: 0
    latencyMs:
      roundtrip:
        count: 700
        min: 15.962
        mean: 148.72911428571416
        p50: 137.471
        p95: 297.215
        p99: 339.967
        max: 379.841
      connect:
        count: 700
        min: 5.965
        mean: 122.17092571428577
        p50: 109.631
        p95: 250.367
        p99: 280.575
        max: 346.623
      auth:
        count: 700
        min: 1.514
        mean: 26.518278571428574
        p50: 21.279
        p95: 64.671
        p99: 86.847
        max: 113.066
      ping:
        count: 106
        min: 0.376
        mean: 34.48484905660377
        p50: 27.375
        p95: 97.663
        p99: 130.879
        max: 159.97
    slowFromClients: null
    growth:
      messages: 2
      bytes: 2.01
      cpu: 1.76
    rates:
      joins:
        asked: null
        achieved: 33.24432087266532
      messages:
        asked: null
        achieved: null
      deliveries:
        asked: null
        achieved: null
    counters: {}
    throughput: null
    roomUpdates:
      messages: 489300
      bytes: 167229490
      exponent: 2
    relayed:
      messages: 0
      overheard: 0
    upgrades: null
    link: null
    events:
      - name: "easyrtcCmd"
        messages: 489300
        bytes: 167229490
        exponent: 2.01
      - name: "(replies)"
        messages: 700
        bytes: 30107000
        exponent: 1.98
    rosters:
      checked: 32
      wrong: 0
      largestRoom: 700
    messages: null
    lossy: null
    impaired: null
    restart: null
    stages: null
    retention: null
    server:
      cpuSeconds: 22.91
      peakRssBytes: 256356352
      cpuPercent:
        min: 9.91001704522916
        mean: 107.65462441693342
        max: 131.70582563089454
      rssBytes:
        min: 63832064
        mean: 189118817.10344827
        max: 256356352
      loopDelayMs:
        min: 0
        mean: 54.53523255813953
        max: 118.345
      bytesRead: 16417782
      bytesWritten: 199187068
      bytesReadPerSecond:
        min: 553989.3211569297
        mean: 772993.995421538
        max: 918164.9545678705
      bytesWrittenPerSecond:
        min: 6538875.654111281
        mean: 9407108.364688767
        max: 10937677.078934893
      peakHeapBytes: 172055712
      peakPendingAcks: 2512
      peakQueuedBytes: 0
      processes:
        - pid: 31581
          cpuSeconds: 22.91
          peakRssBytes: 256356352
    generator:
      cpuSeconds: 8.480219
      peakRssBytes: 88805376
      cpuPercent:
        min: 9.410272753830787
        mean: 39.7746626557832
        max: 53.607855319386196
      rssBytes:
        min: 72458240
        mean: 85034234.31111111
        max: 88805376
      loopDelayMs:
        min: 0
        mean: 2.1603555555555554
        max: 7.16
      bytesRead: 197358890
      bytesWritten: 13257490
      bytesReadPerSecond:
        min: 5173624.910549697
        mean: 9361366.927903736
        max: 10476848.566183923
      bytesWrittenPerSecond:
        min: 346537.212823356
        mean: 628711.7338603665
        max: 707565.8210691453
      processes: 1
      limited: false
    errors: []
    diagnosis: null
    log: null
comparisons: []
trend: null
recommendation: null
thresholds: []
capacity: null
capacities: []
forecast: null
findings:
  - "700 clients joined, and the roundtrip stayed under 500 ms (p95 297 ms), with the server at 109% of a core."
  - "Room updates grow as n²: 700 joins caused 489,300 updates, with a fitted exponent of 2.0. The server tells everyone in the room about each newcomer, so each join costs more than the one before."
  - "Each join is announced twice: 489,300 updates where 244,650 would do."
warnings: []
