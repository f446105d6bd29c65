# Which change to ship, and what it gives up.
no-of-connection: 700
tweak: [stock, dedupe, broadcast, coalesce, 'rooms:size=10', silent, silent+no-roster]
repeat: 3
