# yaml-language-server: $schema=scenario.schema.json
name: Radio fleet
description: Twelve radio links at three sites, with a depot and its workbenches. The figures are made up.
horizon: 5 years
crews: 2
workbenches: 4

parts:
  power_supply: {mttf: 7000, replace_time: 2 h, turnaround: 10 days, stock: 2, cost: 900}
  transmitter: {mttf: 6000, replace_time: 4 h, turnaround: 12 days, stock: 2, cost: 1500}
  modem: {mttf: 25000, replace_time: 2 h, turnaround: 8 days, stock: 1, cost: 600}
  line: {mttf: 34500, replace_time: 8 h, discard: true, lead_time: 8 weeks, stock: 1, cost: 100}

components:
  - {id: "LRU{1,4,7}", part: power_supply}
  - {id: "LRU{2,5,8}", part: transmitter}
  - {id: "LRU{3,6,9}", part: modem}
  - {id: "LRU{10,11}", part: line}

structure:
  series:
    - k_of_n:
        k: 2
        of:
          - series: [LRU1, LRU2, LRU3]
          - series: [LRU4, LRU5, LRU6]
          - series: [LRU7, LRU8, LRU9]
    - parallel: [LRU10, LRU11]

sites:
  - {name: plain, systems: 6, shipping: 2 days, stock: {power_supply: 1, transmitter: 1}}
  - {name: hills, systems: 4, shipping: 5 days, stock: {power_supply: 1, transmitter: 1}}
  - name: island
    systems: 2
    shipping: {distribution: uniform, low: 1 week, high: 3 weeks}
    stock: {power_supply: 1, transmitter: 1}
    local_repair:
      power_supply: {share: 0.5, turnaround: 4 days}

experiments:
  - {kind: availability, runs: 5000}
  - {kind: frontier, effort: 0.4}
  - kind: sweep
    name: workbenches
    key: workbenches
    values: [3, 4, 5, 6, 7, 8]
    runs: 1000
    changes: {workbench_cost: 2000}
