# yaml-language-server: $schema=scenario.schema.json
name: Pump skid
description: Two pumps on one strainer and one header, with a flow meter. Diagnose it with meter=low observed. The figures are made up.
horizon: 10 years

parts:
  pump: {mttf: 3 years, cost: 9000, replace_time: 8 h}
  motor: {mttf: 10 years, cost: 3000, replace_time: 6 h}
  relay: {mttf: 8 years, cost: 60, replace_time: 30 min}
  valve: {mttf: 12 years, cost: 700, replace_time: 3 h}
  strainer: {mttf: 1 year, cost: 150, replace_time: 1 h}
  header: {mttf: 40 years, cost: 1500, replace_time: 12 h}
  flow_sensor: {mttf: 5 years, cost: 1100, replace_time: 2 h}

# Each component is the part that has its behaviour's name.
components:
  - {id: strainer, behaviour: strainer, inputs: tank, outputs: suction}
  - id: "relay_{a,b}"
    behaviour: relay
    inputs: {coil: "run_{a,b}", supply: mains}
    outputs: "power_{a,b}"
  - {id: "motor_{a,b}", behaviour: motor, inputs: "power_{a,b}", outputs: "shaft_{a,b}"}
  - id: "pump_{a,b}"
    behaviour: pump
    inputs: {drive: "shaft_{a,b}", suction: suction}
    outputs: "discharge_{a,b}"
  - id: "valve_{a,b}"
    behaviour: valve
    inputs: {inlet: "discharge_{a,b}", open: "run_{a,b}"}
    outputs: "branch_{a,b}"
  - {id: header, behaviour: header, inputs: "branch_{a,b}", outputs: delivery}
  - {id: flow_meter, behaviour: flow_sensor, inputs: delivery, outputs: meter}

structure:
  series:
    - strainer
    - parallel:
        - series: "{relay,motor,pump,valve}_a"
        - series: "{relay,motor,pump,valve}_b"
    - header
    - flow_meter
common_causes:
  - {of: "pump_{a,b}", beta: 20%}

wires:
  inputs:
    tank: {default: normal, settable: false, duration: 1 min}
    mains: {default: 1, settable: false, duration: 1 min}
    run_a: {default: 1, duration: 1 min}
    run_b: {default: 0, duration: 1 min}
  outputs: meter
  points:
    meter: {duration: 30 s, instruction: Read the flow meter.}
    suction: {duration: 4 min, instruction: Read the gauge after the strainer.}
    "power_{a,b}": {duration: 6 min, instruction: "Is there voltage at the motor?"}
    "shaft_{a,b}": {duration: 1 min, instruction: "Is the coupling turning?"}
    "discharge_{a,b}": {duration: 4 min, instruction: Read the pump's discharge gauge.}
    "branch_{a,b}": {duration: 15 min, instruction: Clamp the portable meter on after the valve.}
    delivery: {duration: 15 min, instruction: Clamp the portable meter on the delivery line.}

experiments:
  - kind: closed_loop
    description: What learning saves where one shock can stop both pumps.
    learners: [uniform, blend, known]
    runs: 12
