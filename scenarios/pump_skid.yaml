# yaml-language-server: $schema=scenario.schema.json
name: Pump skid
description: Two pumps on one strainer and one header, with a flow meter. Try meter=low. The figures are made up.

parts:
  pump: {mttf: 3 years, cost: 9000, replace_time: 8 h}
  motor: {mttf: 10 years, cost: 3000, replace_time: 6 h}
  relay: {mttf: 8 years, cost: 60, replace_time: 30 min}
  valve: {mttf: 12 years, cost: 700, replace_time: 3 h}
  strainer: {mttf: 1 year, cost: 150, replace_time: 1 h}
  header: {mttf: 40 years, cost: 1500, replace_time: 12 h}
  meter: {mttf: 5 years, cost: 1100, replace_time: 2 h}

components:
  - {id: strainer, part: strainer, behaviour: strainer, inputs: tank, outputs: suction}
  - id: "relay_{a,b}"
    part: relay
    behaviour: relay
    inputs: {coil: "run_{a,b}", supply: mains}
    outputs: "power_{a,b}"
  - {id: "motor_{a,b}", part: motor, behaviour: motor, inputs: "power_{a,b}", outputs: "shaft_{a,b}"}
  - id: "pump_{a,b}"
    part: pump
    behaviour: pump
    inputs: {drive: "shaft_{a,b}", suction: suction}
    outputs: "discharge_{a,b}"
  - id: "valve_{a,b}"
    part: valve
    behaviour: valve
    inputs: {inlet: "discharge_{a,b}", open: "run_{a,b}"}
    outputs: "branch_{a,b}"
  - {id: header, part: header, behaviour: header, inputs: "branch_{a,b}", outputs: delivery}
  - {id: flow_meter, part: meter, behaviour: flow_sensor, inputs: delivery, outputs: meter}

wires:
  inputs:
    tank: {default: normal, settable: false}
    mains: {default: 1, settable: false}
    run_a: {default: 1, cost: 1}
    run_b: {default: 0, cost: 1}
  outputs: meter
  points:  # Costs are minutes.
    meter: {cost: 0.5, instruction: Read the flow meter.}
    suction: {cost: 4, instruction: Read the gauge after the strainer.}
    "power_{a,b}": {cost: 6, instruction: "Is there voltage at the motor?"}
    "shaft_{a,b}": {cost: 1, instruction: "Is the coupling turning?"}
    "discharge_{a,b}": {cost: 4, instruction: Read the pump's discharge gauge.}
    "branch_{a,b}": {cost: 15, instruction: Clamp the portable meter on after the valve.}
    delivery: {cost: 15, instruction: Clamp the portable meter on the delivery line.}
