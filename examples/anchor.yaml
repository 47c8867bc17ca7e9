# A ground anchor that holds a dam, and loses its force by creep; one step is a year. A failure costs
# 40,000 renewals, so a good policy meets one very rarely. The numbers are illustrative.
name: dam-anchor
step_length: 1y
parameters: {lock_off: 5.0e6, least_force: 3.2e6, breach: 2.0e9}
continuous_pomdp:
  discount: 0.96
  variables:
    - {name: force, min: 2.8e6, max: 5.4e6, unit: N}
    - {name: creep, min: 0, max: 1.6e5, unit: N/year}
  initial: &new
    force: {mean: lock_off, sd: 6.0e4}
    creep: {mean: 7.0e4, sd: 2.0e4}
  failure: {when: force < least_force, cost: breach, then: renew}
  actions:
    - name: wait
      next:
        force: {mean: force - creep, sd: 5.0e4}
    - {name: renew, cost: 5.0e4, next: *new}
  inspections:
    - name: none
    - {name: lift-off, cost: 1500, reads: force, sd: 8.0e4}
