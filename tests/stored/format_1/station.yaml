name: Pump station # draft
description: Two pumps behind a valve #to be checked
horizon: 1 year
crews: 1
parts:
  pump: &repaired
    life: {distribution: weibull, shape: 2, scale: 100 days}
    replace_time: 4 h
    turnaround: 2 weeks
    stock: 1
    cost: 900
  3.5" valve: {<<: *repaired, life: null, failure_rate: 200 FPMH, cost: 50}
components: units.csv
structure:
  series: [007, {parallel: ["P{1,2}"]}]
tests:
  - id: flow  #1 on the panel
    covers: [007, P1]
    instruction: Read the gauge # in bar
  - id: NO #main
    covers: P2
sites:
  - {name: north, systems: 2, stock: {pump: 1}, shipping: 1 day}
experiments:
  - {kind: description_length, name: bits, faults: {007: 1, P1: 30, P2: 2}}
