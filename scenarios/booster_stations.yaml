# yaml-language-server: $schema=scenario.schema.json
name: Booster stations
description: The 144 assets of 18 water booster stations, with their work orders. The data are made up.

components: booster_stations_assets.csv

signal_paths:
  - ["S01-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S02-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S03-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S04-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S05-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S06-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S07-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S08-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S09-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S10-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S11-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S12-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S13-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S14-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S15-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S16-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S17-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]
  - ["S18-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"]

symptoms:
  no_pressure_S01: "S01-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S02: "S02-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S03: "S03-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S04: "S04-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S05: "S05-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S06: "S06-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S07: "S07-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S08: "S08-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S09: "S09-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S10: "S10-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S11: "S11-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S12: "S12-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S13: "S13-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S14: "S14-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S15: "S15-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S16: "S16-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S17: "S17-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"
  no_pressure_S18: "S18-{SUP,PLC,VFD,MTR,PMP,NRV,VLV,PT}"

tests:
  - id: "S{k}_supply"
    each: &stations {k: 01..18}
    probe: "S{k}-SUP"
    duration: 10 min
    instruction: Measure the supply at the panel. Pass if all three phases are within 10% of 400 V.
  - id: "S{k}_run_signal"
    each: *stations
    probe: "S{k}-PLC"
    duration: 15 min
    instruction: Call for the pump by hand. Pass if the drive shows a run command.
  - id: "S{k}_drive_output"
    each: *stations
    probe: "S{k}-VFD"
    duration: 20 min
    instruction: Read the drive's output. Pass if it ramps up to 50 Hz with no fault code.
  - id: "S{k}_shaft"
    each: *stations
    probe: "S{k}-MTR"
    duration: 10 min
    instruction: Look through the coupling guard. Pass if the shaft turns smoothly.
  - id: "S{k}_pump_gauge"
    each: *stations
    probe: "S{k}-PMP"
    duration: 25 min
    instruction: Fit a gauge at the pump's outlet. Pass if it reads above 4 bar.
  - id: "S{k}_main_gauge"
    each: *stations
    probe: "S{k}-VLV"
    duration: 40 min
    instruction: Fit a gauge on the main, past both valves. Pass if it reads above 4 bar.
