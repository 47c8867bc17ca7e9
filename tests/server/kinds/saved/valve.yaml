name: valve
interval_mdp:
  discount: 0.9
  states:
    - name: good
      actions:
        - {name: run, to: {good: [0.8, 0.9], stuck: [0.1, 0.3]}}
    - name: stuck
      cost: 10
      labels: [stuck]
      actions:
        - {name: run, to: {stuck: [1, 1]}}
        - {name: overhaul, cost: 6, to: {good: [1, 1]}}
