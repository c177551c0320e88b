# yaml-language-server: $schema=scenario.schema.json
name: Multiplier
description: A three-bit array multiplier of 54 gates, which adds two more numbers to the product. The lives are made up.
fault_probability: 0.002

# The 9 OR gates take 80% of the faults.
parts:
  or: {mttf: 2 years}
  and: {mttf: 40 years}
  xor: {mttf: 40 years}

# The cell in row r and column k adds the product p, the sum from above and the carry c.
components:
  - {id: "p1{0..2}", behaviour: and, inputs: ["a{0..2}", b0]}
  - {id: "p2{0..2}", behaviour: and, inputs: ["a{0..2}", b1]}
  - {id: "p3{0..2}", behaviour: and, inputs: ["a{0..2}", b2]}
  - {id: "half{1..3}{0..2}", behaviour: xor, inputs: ["p{1..3}{0..2}", "s{0..2}{1..3}"]}
  - {id: "both{1..3}{0..2}", behaviour: and, inputs: ["p{1..3}{0..2}", "s{0..2}{1..3}"]}
  - {id: "s{1..3}{0..2}", behaviour: xor, inputs: ["half{1..3}{0..2}", "c{1..3}{0..2}"]}
  - {id: "ripple{1..3}{0..2}", behaviour: and, inputs: ["half{1..3}{0..2}", "c{1..3}{0..2}"]}
  - {id: "c{1..3}{1..2}", behaviour: or, inputs: ["both{1..3}{0..1}", "ripple{1..3}{0..1}"]}
  - {id: "s{1..3}3", behaviour: or, inputs: ["both{1..3}2", "ripple{1..3}2"]}

# As in the paper, the technician only probes.
wires:
  inputs:
    "{a,b}{0..2}": &fixed {settable: false}
    "s0{1..3}": *fixed
    "c{1..3}0": *fixed

experiments:
  - &figure
    kind: learning_curve
    description: Fig. 6-1 of Nakakuki, Koseki and Tanaka, on a circuit whose gate types fail at different rates.
    learners: [frequency, presumption-tree, known]
    training_faults: [0, 5, 20, 200]
    repeats: 50
    test_faults: 3
  - <<: *figure
    name: two_faults
    description: The same with two faults at once, of which one may mask the other.
    faults_at_once: 2
    training_faults: [0, 20, 200]
    repeats: 40
    test_faults: 2
