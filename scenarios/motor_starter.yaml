# yaml-language-server: $schema=scenario.schema.json
name: Motor starter
description: A direct-on-line starter whose contactor seals itself in. Diagnose it with start=1 and turning=0 observed. The figures are made up.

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
    mains: {default: 1, settable: false, duration: 1 min}
    start: {default: 0, duration: 12 s}
    stop: {default: 0, duration: 12 s}
    started: {default: 0, duration: 12 s}  # Whether start was pressed just before.
  latches: {seal: started}
  outputs: [turning, lamp]
  points:
    turning: {duration: 12 s, instruction: "Is the motor turning?"}
    lamp: {duration: 12 s, instruction: "Is the run lamp lit?"}
    line: {duration: 5 min, instruction: "Is there voltage after the main fuse?"}
    control: {duration: 2 min, instruction: "Is there voltage after the control fuse?"}
    permitted: {duration: 2 min, instruction: "Is there voltage after the overload's contact?"}
    armed: {duration: 3 min, instruction: "Is there voltage after the stop button?"}
    coil: {duration: 2 min, instruction: "Is there voltage on the contactor's coil?"}
    seal: {duration: 3 min, instruction: "Is the auxiliary contact closed and live?"}
    load: {duration: 5 min, instruction: "Is there voltage on the contactor's load side?"}
    terminals: {duration: 20 min, instruction: "Is there voltage in the motor's terminal box?"}
