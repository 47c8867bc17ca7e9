# A power transformer's insulation, rated from oil samples. A breakdown announces itself and forces
# a replacement. The numbers are illustrative, in thousands.
name: transformer
step_length: 1y
parameters: {ageing: 0.08, outage: 900}
discrete_pomdp:
  discount: 0.95
  ratings:
    - name: good
    - {name: moist, cost: 2}
    - {name: degraded, cost: 6}
    - name: broken
  initial: {good: 0.9, moist: 0.1}
  failure: {when: [broken], cost: outage, then: replace}
  actions:
    - name: run
      to:
        good: {good: 1 - ageing, moist: ageing}
        moist: {moist: 0.8, degraded: 0.19, broken: 0.01}
        degraded: {degraded: 0.85, broken: 0.15}
    - name: dry-out
      cost: 25
      cost_in: {degraded: 40}
      to:
        good: {good: 1}
        moist: {good: 0.9, moist: 0.1}
        degraded: {degraded: 0.9, broken: 0.1}
    - name: replace
      cost: 300
      to:
        good: &new {good: 1}
        moist: *new
        degraded: *new
        broken: *new
  inspections:
    - name: none
    - name: oil-sample
      cost: 1.5
      results: [clear, wet, gassing]
      shows:
        good: {clear: 0.9, wet: 0.1}
        moist: {clear: 0.2, wet: 0.7, gassing: 0.1}
        degraded: {clear: 0.05, wet: 0.25, gassing: 0.7}
        broken: {gassing: 1}
