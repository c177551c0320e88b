# yaml-language-server: $schema=scenario.schema.json
name: Four variables
description: Twelve cases, and four networks of them (Gruber and Ben-Gal, Tables 1 and 2, Figures 1 to 4).

experiments:
  # A beta of 0 selects the paper's rule, with no test against chance.
  - &unconstrained
    kind: network
    name: figure_1
    description: Table 1 and Figure 1 of Gruber and Ben-Gal.
    table: four_variables_cases.csv
    target: X3
    learner: adding-arrows
    target_beta: 0
    rest_beta: 0
  - <<: *unconstrained
    name: figure_2
    description: Table 2 and Figure 2 of Gruber and Ben-Gal.
    learner: targeted
  - <<: *unconstrained
    name: figure_3
    description: Figure 3 of Gruber and Ben-Gal.
    max_parents: 1
  - <<: *unconstrained
    name: figure_4
    description: Figure 4 of Gruber and Ben-Gal.
    learner: targeted
    max_parents: 1

  - &other_cases
    <<: *unconstrained
    name: target_left_out
    description: >-
      The point of Figure 3, on other cases where it holds. With X3 as the first column's strongest
      neighbour, adding-arrows spends the one arc that could explain X3 on explaining X1.
    table: four_variables_other_cases.csv
    max_parents: 1
  - <<: *other_cases
    name: target_explained
    description: The point of Figure 4, on those other cases.
    learner: targeted
