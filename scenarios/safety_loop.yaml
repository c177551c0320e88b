# yaml-language-server: $schema=scenario.schema.json
name: Safety loop
description: A high-pressure trip whose faults stay hidden until a proof test. The figures are made up.
horizon: 20 years
crews: 1

# The loop is down while it could not trip. Each such hour carries the risk of a demand going
# unanswered: here one demand in ten years, at a loss of 5,000,000.
downtime_cost: 57

parts:
  transmitter:
    replace_time: 4 h
    stock: 1
    discard: true
    lead_time: 3 weeks
    cost: 1800
    modes:
      frozen: {failure_rate: 600 FIT, hidden: true}
      alarmed: {failure_rate: 2000 FIT}
    inspection: {every: 1 year, duration: 1 h, cost: 150, stagger: true}
  solver:
    failure_rate: 1000 FIT
    replace_time: 6 h
    stock: 1
    turnaround: 8 weeks
    cost: 9000
  valve:
    failure_rate: 5000 FIT
    hidden: true
    replace_time: 12 h
    stock: 0
    turnaround: 6 weeks
    cost: 12000
    inspection: {every: 1 year, duration: 2 h, coverage: 90%, cost: 400}

components:
  - {id: "PT{1..3}", part: transmitter}
  - {id: PLC, part: solver}
  - {id: "XV{1,2}", part: valve}

structure:
  series:
    - k_of_n: {k: 2, of: "PT{1..3}"}
    - PLC
    - parallel: [XV1, XV2]

common_causes:
  - {of: "PT{1..3}.frozen", beta: 5%}
  - {of: "XV{1,2}", beta: 10%}

experiments:
  - {kind: availability, runs: 100000}
  - kind: sweep
    name: proof_test_interval
    key: parts.valve.inspection.every
    values: [3 months, 4 months, 6 months, 9 months, 1 year, 18 months, 2 years, 3 years]
    runs: 30000
