# A condenser that fouls; one step is a week. Faster water scours the tubes, and dosing slows the
# growth and needs the flow to carry it. Both pumps share one feeder, and the outfall has a permit.
# The numbers are illustrative, in thousands.
name: condenser
interval_mdp:
  discount: 0.95
  controls:
    - {name: flow, min: 0.2, max: 1}
    - {name: dose, min: 0, max: 1}
    - {name: purge, min: 0, max: 1}
  constraints:
    - flow^3 + 0.6 * purge^2 <= 0.8  # The feeder's power.
    - dose^2 / flow <= 0.3 + 0.5 * purge  # What the outfall may carry.
  control_cost: 4 * flow^3 + 1.5 * dose + 2 * purge^2
  states:
    - name: clean
      cost: 0
      to:
        clean: [0.4, 1]
        film: [0.02, 0.5 * exp(-2 * dose * flow)]
    - name: film
      cost: 3
      to:
        clean: [0.3 * flow^2 * (0.4 + 0.6 * purge), 0.5]
        film: [0.2, 1]
        scale: [0.02, 0.45 * exp(-2 * dose * flow)]
    - name: scale
      cost: 9
      to:
        film: [0.35 * sqrt(flow * (0.1 + 0.9 * purge)), 0.5]
        scale: [0.2, 1]
        choked: [0.02, 0.3 * exp(-dose)]
    - name: choked
      cost: 30
      actions:
        - {name: clean-out, cost: 25, to: {clean: [0.8, 0.95], film: [0.05, 0.2]}}
