# A heat exchanger that fouls towards an unknown level. The numbers are illustrative.
continuous_pomdp:
  discount: 0.96
  variables:
    - {name: fouling, min: -0.3, max: 2.2}
    - {name: level, min: 0.2, max: 2.2}
  initial:
    fouling: {mean: 0, sd: 0.05}
    level: {mean: 1.2, sd: 0.25}
  cost: 8 * fouling^2
  actions:
    - name: run
      next:
        fouling: {mean: fouling + 0.12 * (level - fouling), sd: 0.06}
        level: {mean: 0.97 * level + 0.036, sd: 0.06}
    - name: clean
      cost: 45
      next:
        fouling: {mean: 0.1 * fouling, sd: 0.05}
  inspections:
    - name: none
    - {name: heat-balance, cost: 0.15, reads: fouling, sd: 0.08}
