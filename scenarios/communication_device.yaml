# yaml-language-server: $schema=scenario.schema.json
name: Communication device
description: The 201 components of communication_system as a behaviour model, in which several can be faulty at once.
fault_probability: 0.0005  # So a tenth of a fault is expected in all, before there is a complaint.

behaviours:
  modem: &stage
    inputs: [signal]
    working: {out: signal}
    faults: {dead: {out: 0}}
  terminal: *stage
  bus: *stage

# Old modems take 66% of the faults, new modems 33%, and the other 101 components 1%.
components:
  - {id: m1, behaviour: modem, inputs: sent, mttf: 50000, attributes: &old {age: old}}
  - {id: "m{2..50}", behaviour: modem, inputs: "m{1..49}", mttf: 50000, attributes: *old}
  - {id: "m{51..100}", behaviour: modem, inputs: "m{50..99}", mttf: 100000, attributes: &new {age: new}}
  - {id: t1, behaviour: terminal, inputs: m100, mttf: 6666000, attributes: *new}
  - {id: "t{2..100}", behaviour: terminal, inputs: "t{1..99}", mttf: 6666000, attributes: *new}
  - {id: b1, behaviour: bus, inputs: t100, mttf: 6666000, attributes: *new}

wires:
  inputs:
    sent: {default: 1, settable: false}

experiments:
  - &figure
    kind: learning_curve
    description: Fig. 6-1 of Nakakuki, Koseki and Tanaka, with each probe chosen by the behaviour model.
    learners: [frequency, presumption-tree, known]
    training_faults: [0, 5, 20, 200]
    repeats: 25
    test_faults: 2
  - <<: *figure
    name: two_faults
    description: The same with two faults at once, of which one may mask the other.
    faults_at_once: 2
    training_faults: [0, 20, 200]
    repeats: 12
    test_faults: 2
