name: rail
step_length: 90d
discrete_pomdp:
  discount: 0.97
  ratings:
    - name: sound
    - {name: worn, cost: 1}
    - {name: cracked, cost: 1}
    - name: broken
  initial: {sound: 1}
  failure: {when: [broken], cost: 500, then: renew}
  actions:
    - name: run
      to:
        sound: {sound: 0.85, worn: 0.15}
        worn: {worn: 0.85, cracked: 0.15}
        cracked: {cracked: 0.75, broken: 0.25}
    - name: grind
      cost: 5
      to:
        sound: {sound: 1}
        worn: {sound: 0.9, worn: 0.1}
        cracked: {}
    - name: renew
      cost: 60
      to: {sound: &new {sound: 1}, worn: *new, cracked: *new, broken: *new}
  inspections:
    - name: none
    - name: walk
      cost: 0.2
      shows:
        sound: {smooth: 0.9, marked: 0.1}
        worn: {smooth: 0.3, marked: 0.7}
        cracked: {smooth: 0.1, marked: 0.9}
        broken: {marked: 1}
    - name: ultrasonic
      cost: 1
      shows:
        sound: {clear: 0.98, echo: 0.02}
        worn: {clear: 0.95, echo: 0.05}
        cracked: {echo: 1}
        broken: {echo: 1}
  rules:
    inspect: {at_least_every: 3, with: [ultrasonic]}
    lead_time: {renew: 1}
    max_failure_chance: 0.01
