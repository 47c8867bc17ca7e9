# A wind turbine's gearbox; one step is a quarter. A shaft out of line wears the bearing, the bearing's
# play pits the gears, both shed debris into the oil, and dirty oil wears both faster. How rough the
# site is can only be learnt. The numbers are illustrative, in thousands.
name: gearbox
step_length: 91d
continuous_pomdp:
  discount: 0.96
  variables:
    - {name: offset, min: -0.2, max: 1.2, unit: mm}
    - {name: play, min: -0.2, max: 1.4, unit: mm}
    - {name: pitting, min: -0.2, max: 1.3}
    - {name: debris, min: -0.2, max: 1.6, unit: g/l}
    - {name: roughness, min: 0.2, max: 1.8}
  initial: &new
    offset: {mean: 0.1, sd: 0.04}
    play: {mean: 0.05, sd: 0.02}
    pitting: {mean: 0, sd: 0.02}
    debris: {mean: 0.05, sd: 0.02}
    roughness: {mean: 1, sd: 0.2}
  cost: 2 * offset^2
  failure: {when: pitting > 1, cost: 600, then: overhaul}
  actions:
    - name: run
      next: &wear
        offset: {mean: offset + 0.02 * roughness, sd: 0.02}
        play: &play {mean: play + 0.04 * offset + 0.02 * debris, sd: 0.015}
        pitting: &pitting {mean: pitting + 0.012 * roughness + 0.04 * play + 0.03 * debris, sd: 0.02}
        debris: {mean: 0.9 * debris + 0.08 * play + 0.08 * pitting, sd: 0.03}
    - name: service
      cost: 9
      next:
        offset: {mean: 0.1, sd: 0.04}
        play: *play
        pitting: *pitting
        debris: {mean: 0.05, sd: 0.02}
    - {name: overhaul, cost: 120, next: *new}
  inspections:
    - name: none
    - {name: oil-sample, cost: 0.3, reads: debris, sd: 0.05}
    - {name: vibration, cost: 0.5, reads: play + 0.5 * offset, sd: 0.06}
    - {name: borescope, cost: 2, reads: pitting, sd: 0.05}
