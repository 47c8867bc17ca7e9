stochastic_system:
  horizon: 3
  variables: [{name: heat, min: -0.5, max: 1, cells: 12}]
  controls: [{name: load, min: 0, max: 1}]
  start: {heat: 0.1}
  next: {heat: {mean: 0.85 * heat + 0.3 * load, sd: 0.1}}
  reach: [{heat: [0.55, 0.7]}]
