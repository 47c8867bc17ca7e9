# Two gears that wear each other, and can be renewed apart. The numbers are illustrative.
continuous_pomdp:
  discount: 0.94
  variables:
    - {name: pinion, min: -0.3, max: 1.4}
    - {name: wheel, min: -0.3, max: 1.4}
  initial:
    pinion: &new {mean: 0.05, sd: 0.04}
    wheel: *new
  cost: 3 * pinion * wheel
  failure: {when: "max(pinion, wheel) > 1", cost: 150}
  actions:
    - name: run
      next:
        pinion: {mean: pinion + 0.04 + 0.05 * wheel, sd: 0.05}
        wheel: {mean: wheel + 0.03 + 0.06 * pinion, sd: 0.06}
    - {name: new-pinion, cost: 14, next: {pinion: *new}}
    - {name: new-wheel, cost: 12, next: {wheel: *new}}
    - {name: new-pair, cost: 21, next: {pinion: *new, wheel: *new}}
  inspections:
    - name: none
    - {name: vibration, cost: 0.3, reads: pinion + 0.7 * wheel, sd: 0.1}
    - {name: borescope, cost: 0.5, reads: wheel, sd: 0.05}
