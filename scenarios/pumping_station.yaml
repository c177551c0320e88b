# yaml-language-server: $schema=scenario.schema.json
name: Pumping station
description: Two duty pumps and a standby, with wear-out, one crew and a small store. The figures are made up.
horizon: 15 years
crews: 1

parts:
  pump:
    life: {distribution: weibull, shape: 2.5, mean: 2 years}
    replace_time: {distribution: lognormal, mean: 16 h, sd: 6 h}
    stock: 1
    turnaround: {distribution: gamma, shape: 4, mean: 10 weeks}
    cost: 14000
    failure_cost: 9000
    preventive: {age: 18 months, duration: 8 h, cost: 2500}
  drive:
    mttf: 6 years
    replace_time: 6 h
    stock: 0
    turnaround: 6 weeks
    cost: 5200
    failure_cost: 1200
  controller:
    failure_rate: 12 FPMH
    replace_time: 4 h
    stock: 0
    discard: true
    lead_time: 3 weeks
    cost: 2600
  level_sensor:
    mttf: 3 years
    replace_time: 2 h
    stock: 1
    discard: true
    lead_time: 2 weeks
    cost: 350

components:
  - {id: "P{1..3}", part: pump}
  - {id: "D{1..3}", part: drive}
  - {id: PLC, part: controller}
  - {id: "LS{1,2}", part: level_sensor}

structure:
  series:
    - parallel: [LS1, LS2]
    - PLC
    - standby:
        k: 2
        start_failure: 0.01
        of:
          - series: [D1, P1]
          - series: [D2, P2]
          - series: [D3, P3]

experiments:
  - {kind: availability, runs: 50000}
  - {kind: weak_points}
  - kind: sweep
    name: replacement_age
    key: parts.pump.preventive.age
    values: [6 months, 9 months, 12 months, 15 months, 18 months, 2 years, 3 years, never]
    runs: 20000
