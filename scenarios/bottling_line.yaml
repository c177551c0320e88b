# yaml-language-server: $schema=scenario.schema.json
name: Bottling line
description: Four machines in series, whose lives and ages come from five years of work orders. The records are made up.
horizon: 5 years
downtime_cost: 1200

components: bottling_line_assets.csv
records:
  faults: bottling_line_work_orders.csv
  where: Job=Breakdown
  replacements: bottling_line_work_orders.csv
  replacements_where: Job=Planned
  id: [Machine, Position]
  in_service: Installed
  since: 2021
  until: 2025

# Planned work is done while the line stands idle, so it takes none of its time.
parts:
  valve seal:
    life: records
    replace_time: 45 min
    stock: 2
    discard: true
    lead_time: 2 weeks
    cost: 60
    preventive: {age: never, duration: 0, cost: 80}
  bearing:
    life: records
    replace_time: 2 h
    stock: 1
    discard: true
    lead_time: 1 week
    cost: 140
    preventive: {age: never, duration: 0, cost: 250}
  belt: {life: records, replace_time: 1 h, stock: 1, discard: true, lead_time: 1 week, cost: 180}
  photo eye: {life: records, replace_time: 20 min, stock: 1, discard: true, lead_time: 3 days, cost: 120}
  drive: {life: records, replace_time: 3 h, stock: 0, turnaround: 4 weeks, cost: 3900}

experiments:
  - {kind: availability, runs: 20000}
