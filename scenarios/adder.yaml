# yaml-language-server: $schema=scenario.schema.json
name: Adder
description: A four-bit ripple-carry adder of 20 gates, which can stick at 0 or 1. Every wire can be probed.

behaviours:
  xor_gate: {like: xor, faults: &stuck {stuck_at_0: {out: 0}, stuck_at_1: {out: 1}}}
  and_gate: {like: and, faults: *stuck}
  or_gate: {like: or, faults: *stuck}

# Each gate's output wire has the gate's name.
components:
  - {id: "half{0..3}", behaviour: xor_gate, inputs: ["a{0..3}", "b{0..3}"]}
  - {id: "sum{0..3}", behaviour: xor_gate, inputs: ["half{0..3}", "carry{0..3}"]}
  - {id: "both{0..3}", behaviour: and_gate, inputs: ["a{0..3}", "b{0..3}"]}
  - {id: "ripple{0..3}", behaviour: and_gate, inputs: ["half{0..3}", "carry{0..3}"]}
  - {id: "carry{1..4}", behaviour: or_gate, inputs: ["both{0..3}", "ripple{0..3}"]}

wires:
  inputs:
    "{a,b}{0..3}": {cost: 0.1}
    carry0: {cost: 0.1}
  outputs: ["sum{0..3}", carry4]
