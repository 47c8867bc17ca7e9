continuous_pomdp:
  discount: 0.8
  variables: [{name: wear, min: -0.5, max: 2}]
  initial: {wear: {mean: 0.1, sd: 0.1}}
  failure: {when: wear > 1, cost: 50, then: renew}
  actions:
    - {name: run, next: {wear: {mean: wear + 0.2, sd: 0.15}}}
    - {name: renew, cost: 10, next: {wear: {mean: 0.1, sd: 0.1}}}
  inspections:
    - name: none
    - {name: gauge, cost: 0.2, reads: wear, sd: 0.1}
  rules:
    inspect: {at_least_every: 2}
    only_every: {renew: 2}
    lead_time: {renew: 1}
