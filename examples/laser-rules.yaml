# The lasers of laser.yaml under hard rules; one step is 250 hours. The rules are illustrative.
name: gaas-laser-ruled
step_length: 250h
continuous_pomdp:
  discount: 0.98
  variables:
    - {name: increase, min: -1, max: 12}
    - {name: rate, min: 0.3, max: 3.8}
  initial:
    increase: {mean: 0, sd: 0}
    rate: {mean: 2.0379, sd: 0.4177}
  failure: {when: increase > 10, cost: 9, then: replace}
  actions:
    - name: run
      next:
        increase: {mean: increase + 0.25 * rate, sd: 0.1708}
    - name: replace
      cost: 1
      next:
        increase: {mean: 0, sd: 0}
        rate: {mean: 2.0379, sd: 0.4177}
  inspections:
    - name: none
    - name: measure
      cost: 0.02
      reads: increase
      sd: 0.1
  rules:
    inspect: {at_least_every: 8, restarted_by: [replace]}
    only_every: {replace: 2}
    lead_time: {replace: 2}
    max_failure_chance: 0.01
