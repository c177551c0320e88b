# yaml-language-server: $schema=scenario.schema.json
name: Motor starter
description: A direct-on-line starter whose contactor seals itself in. Try start=1 turning=0. The figures are made up.

behaviours:
  overload:
    inputs: [supply]
    working: {out: supply}
    faults: {tripped: {out: 0}}
  holding_circuit:  # The start button, with the contactor's auxiliary contact across it.
    inputs: [supply, pressed, held]
    working: {out: supply and pressed or held}
    faults:
      stuck_open: {out: held}
      stuck_closed: {out: supply or held}

components:
  - {id: main_fuse, behaviour: fuse, mttf: 12 years, inputs: mains, outputs: line}
  - {id: control_fuse, behaviour: fuse, mttf: 6 years, inputs: line, outputs: control}
  - {id: overload, behaviour: overload, mttf: 3 years, inputs: control, outputs: permitted}
  - id: stop_button
    behaviour: switch_nc
    mttf: 20 years
    inputs: {supply: permitted, operated: stop}
    outputs: armed
  - id: start_button
    behaviour: holding_circuit
    mttf: 15 years
    inputs: {supply: armed, pressed: start, held: seal}
    outputs: coil
  - id: contactor
    behaviour: contactor
    mttf: 5 years
    inputs: {coil: coil, supply: line, aux_supply: armed}
    outputs: {out: load, aux: seal}
  - {id: cable, behaviour: cable, mttf: 30 years, inputs: load, outputs: terminals}
  - {id: motor, behaviour: motor, mttf: 10 years, inputs: terminals, outputs: turning}
  - {id: run_lamp, behaviour: lamp, mttf: 2 years, inputs: load, outputs: lamp}

wires:
  inputs:
    mains: {default: 1, settable: false}
    start: {default: 0, cost: 0.2}
    stop: {default: 0, cost: 0.2}
    started: {default: 0, cost: 0.2}  # Whether start was pressed just before.
  latches: {seal: started}
  outputs: [turning, lamp]
  points:  # Costs are minutes.
    turning: {cost: 0.2, instruction: "Is the motor turning?"}
    lamp: {cost: 0.2, instruction: "Is the run lamp lit?"}
    line: {cost: 5, instruction: "Is there voltage after the main fuse?"}
    control: {cost: 2, instruction: "Is there voltage after the control fuse?"}
    permitted: {cost: 2, instruction: "Is there voltage after the overload's contact?"}
    armed: {cost: 3, instruction: "Is there voltage after the stop button?"}
    coil: {cost: 2, instruction: "Is there voltage on the contactor's coil?"}
    seal: {cost: 3, instruction: "Is the auxiliary contact closed and live?"}
    load: {cost: 5, instruction: "Is there voltage on the contactor's load side?"}
    terminals: {cost: 20, instruction: "Is there voltage in the motor's terminal box?"}
