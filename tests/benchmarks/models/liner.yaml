# A mill liner that thins, in mm. The numbers are illustrative.
continuous_pomdp:
  discount: 0.96
  variables:
    - {name: thickness, min: 10, max: 130}
  initial:
    thickness: {mean: 120, sd: 2}
  cost: 40 * exp(-thickness / 30)
  failure: {when: thickness < 30, cost: 2500}
  actions:
    - {name: run, next: {thickness: {mean: thickness - 4.5, sd: 2.5}}}
    - {name: derate, cost: 14, next: {thickness: {mean: thickness - 2, sd: 1.8}}}
    - {name: reline, cost: 400, next: {thickness: {mean: 120, sd: 2}}}
  inspections:
    - name: none
    - {name: scan, cost: 6, reads: thickness, sd: 3}
