# The behaviours that every scenario may use. Each also has the fault mode `unknown`.
# A port with no values is 0 or 1: dead or live, off or on.

# Gates. Those with the ports a and b take any number of inputs from two up.
and: {inputs: [a, b], working: {out: a and b}}
nand: {inputs: [a, b], working: {out: not (a and b)}}
or: {inputs: [a, b], working: {out: a or b}}
nor: {inputs: [a, b], working: {out: not (a or b)}}
xor: {inputs: [a, b], working: {out: a xor b}}
xnor: {inputs: [a, b], working: {out: not (a xor b)}}
not: {inputs: [a], working: {out: not a}}
buffer: {inputs: [a], working: {out: a}}

battery:
  working: {out: 1}
  faults: {flat: {out: 0}}
junction:  # Where any number of wires meet.
  inputs: [a, b]
  working: {out: a or b}
  faults: {loose: {out: 0}}
breaker:
  inputs: [supply]
  working: {out: supply}
  faults: {tripped: {out: 0}}
fuse:
  inputs: [supply]
  working: {out: supply}
  faults: {blown: {out: 0}}
cable:
  inputs: [supply]
  working: {out: supply}
  faults: {broken: {out: 0}}
switch:
  inputs: [supply, operated]
  working: {out: supply and operated}
  faults: {stuck_open: {out: 0}, stuck_closed: {out: supply}}
switch_nc:
  inputs: [supply, operated]
  working: {out: supply and not operated}
  faults: {stuck_open: {out: 0}, stuck_closed: {out: supply}}
relay:
  inputs: [coil, supply]
  working: {out: coil and supply}
  faults: {stuck_open: {out: 0}, welded: {out: supply}}
relay_nc:
  inputs: [coil, supply]
  working: {out: supply and not coil}
  faults: {stuck_open: {out: 0}, welded: {out: supply}}
contactor:
  inputs: [coil, supply, aux_supply]
  working: {out: coil and supply, aux: coil and aux_supply}
  faults:
    coil_open: {out: 0, aux: 0}
    welded: {out: supply, aux: aux_supply}
    contacts_burnt: {out: 0}
    aux_open: {aux: 0}
lamp:
  inputs: [supply]
  working: {lit: supply}
  faults: {burnt_out: {lit: 0}}
motor:
  inputs: [supply]
  working: {turning: supply}
  faults: {stalled: {turning: 0}}

pump:
  inputs: {drive: , suction: &flow [none, low, normal]}
  outputs: {flow: *flow}
  working: {flow: if drive then suction else none}
  faults:
    seized: {flow: none}
    worn: {flow: "if drive then min(suction, low) else none"}
valve:
  inputs: {inlet: *flow, open: }
  outputs: {flow: *flow}
  working: {flow: if open then inlet else none}
  faults:
    stuck_closed: {flow: none}
    stuck_open: {flow: inlet}
    passing: {flow: "if open then inlet else min(inlet, low)"}
strainer:
  inputs: {inlet: *flow}
  outputs: {flow: *flow}
  working: {flow: inlet}
  faults:
    clogged: {flow: "min(inlet, low)"}
    blocked: {flow: none}
header:
  inputs: {a: *flow, b: *flow}
  outputs: {flow: *flow}
  working: {flow: "max(a, b)"}
  faults: {leaking: {flow: "min(max(a, b), low)"}}
flow_switch:
  inputs: {flow: *flow}
  working: {made: flow = normal}
  faults: {stuck_off: {made: 0}, stuck_on: {made: 1}}
flow_sensor:
  inputs: {flow: *flow}
  outputs: {reading: *flow}
  working: {reading: flow}
  faults: {dead: {reading: none}, stuck_normal: {reading: normal}}
sensor:
  inputs: [sensed]
  working: {reading: sensed}
  faults: {stuck_off: {reading: 0}, stuck_on: {reading: 1}}
