# A vessel that must hold its station against a current; one step is a minute. Its thruster pushes
# equally hard in any direction, so the controls fill a disc, which thrust and heading describe.
# The numbers are illustrative.
name: vessel
stochastic_system:
  horizon: 12
  variables:
    - {name: north, min: -15, max: 15, unit: m}
    - {name: east, min: -15, max: 15, unit: m}
  controls:
    - {name: thrust, min: 0, max: 4}
    - {name: heading, min: -3.1416, max: 3.1416}
  start: {north: 5, east: -5}
  next:
    north: {mean: north + 2.2 + thrust * cos(heading), sd: 3}
    east: {mean: east - 2.2 + 0.1 * north + thrust * sin(heading), sd: 3}
