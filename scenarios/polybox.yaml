# yaml-language-server: $schema=scenario.schema.json
name: Polybox
description: Three multipliers and two adders, as in de Kleer and Williams' General Diagnostic Engine. Diagnose it with F=10 and G=12 observed.
fault_probability: 0.01

behaviours:
  multiplier:
    inputs: {a: 0..5, b: 0..5}
    outputs: {out: 0..31}
    working: {out: a * b}
  adder:
    inputs: {a: 0..31, b: 0..31}
    outputs: {out: 0..31}
    working: {out: (a + b) % 32}

components:
  - {id: M1, behaviour: multiplier, inputs: [A, C], outputs: X}
  - {id: M2, behaviour: multiplier, inputs: [B, D], outputs: Y}
  - {id: M3, behaviour: multiplier, inputs: [C, E], outputs: Z}
  - {id: A1, behaviour: adder, inputs: [X, Y], outputs: F}
  - {id: A2, behaviour: adder, inputs: [Y, Z], outputs: G}

wires:
  inputs:
    A: {default: 3}
    B: {default: 2}
    C: {default: 2}
    D: {default: 3}
    E: {default: 3}
