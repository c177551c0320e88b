# yaml-language-server: $schema=scenario.schema.json
name: Production train
description: Gas compression that is seldom down, and often short of its demand. The figures are made up.
horizon: 10 years
crews: 2
demand: 120 # Tonnes an hour, as are the capacities.

parts:
  separator:
    mttf: 8 years
    repair: minimal
    replace_time: 2 days
  compressor:
    capacity: 50
    stock: 0
    turnaround: {distribution: gamma, shape: 4, mean: 12 weeks}
    cost: 90000
    modes:
      trip:
        mttf: 4 months
        repair: minimal
        replace_time: {distribution: lognormal, mean: 6 h, sd: 4 h}
      bearings:
        life: {distribution: weibull, shape: 2.5, mean: 4 years}
        replace_time: 5 days
    failure_cost: 4000
  cooler:
    mttf: 5 years
    replace_time: 1 day
    stock: 0
    discard: true
    lead_time: 10 weeks
    cost: 16000
  export_pump:
    capacity: 80
    mttf: 2 years
    replace_time: 12 h
    stock: 1
    turnaround: 6 weeks
    cost: 22000

components:
  - {id: V1, part: separator}
  - {id: "K{1..3}", part: compressor}
  - {id: "E{1..3}", part: cooler}
  - {id: "P{1,2}", part: export_pump}

structure:
  series:
    - V1
    - parallel:
        - series: [K1, E1]
        - series: [K2, E2]
        - series: [K3, E3]
    - parallel: [P1, P2]

common_causes:
  - {of: "K{1..3}.trip", beta: 10%}

experiments:
  - {kind: availability, runs: 20000}
  - kind: sweep
    name: spare_compressors
    key: parts.compressor.stock
    values: [0, 1, 2, 3]
    runs: 5000
