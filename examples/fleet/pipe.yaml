# Pipes whose walls differ in thickness; one step is a year. The numbers are illustrative.
name: pipe-fleet
step_length: 1y
parameters:
  wall: 8  # In mm. A pipe has failed when half of it is gone.
continuous_pomdp:
  discount: 0.95
  variables:
    - {name: loss, min: -0.8, max: wall / 2 + 1.5, unit: mm}
    - {name: rate, min: -0.1, max: 0.5, unit: mm/y}
  initial: &new
    loss: {mean: 0.1, sd: 0.1}
    rate: {mean: 0.2, sd: 0.07}
  failure: {when: loss > wall / 2, cost: 400}
  actions:
    - name: wait
      next:
        loss: {mean: loss + rate, sd: 0.12}
    - {name: replace, cost: 60, next: *new}
  inspections:
    - name: none
    - {name: ultrasonic, cost: 1.5, reads: loss, sd: 0.2}
