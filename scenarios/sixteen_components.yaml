# yaml-language-server: $schema=scenario.schema.json
name: Sixteen components
description: A device with 32 faults, and three trees for it (Nakakuki, Koseki and Tanaka, Tables 2-1 and 4-1).

components:
  - {id: c1, attributes: {type: a, age: old}}
  - {id: c2, attributes: {type: a, age: new}}
  - {id: c3, attributes: {type: b, age: old}}
  - {id: c4, attributes: {type: b, age: new}}
  - {id: c5, attributes: {type: c, age: old}}
  - {id: c6, attributes: {type: c, age: new}}
  - {id: c7, attributes: {type: d, age: old}}
  - {id: c8, attributes: {type: d, age: new}}
  - {id: c9, attributes: {type: e, age: old}}
  - {id: c10, attributes: {type: e, age: new}}
  - {id: c11, attributes: {type: f, age: old}}
  - {id: c12, attributes: {type: f, age: new}}
  - {id: c13, attributes: {type: g, age: old}}
  - {id: c14, attributes: {type: g, age: new}}
  - {id: c15, attributes: {type: h, age: old}}
  - {id: c16, attributes: {type: h, age: new}}

experiments:
  - kind: description_length
    description: Tables 2-1 and 4-1 and Fig. 4-1 of Nakakuki, Koseki and Tanaka.
    faults: {c1: 1, c3: 13, c4: 9, c5: 1, c6: 1, c11: 1, c14: 5, c15: 1}
    # The trees of Fig. 4-1. An empty value is a leaf.
    trees:
      A:
      B:
        split: type
        apart:
          b:
          g: &by_age {split: age, apart: {old: null}}
      C:
        split: type
        apart: {a: *by_age, b: *by_age, c: *by_age, d: *by_age, e: *by_age, f: *by_age, g: *by_age}
        rest: *by_age
