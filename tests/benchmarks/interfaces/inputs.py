"""Models and records of any size, with random numbers in them."""

from pathlib import Path

import numpy as np
from numpy.random import Generator


def brush(random: Generator) -> str:
    """A continuous POMDP: a motor's brush, whose rate of wear is not known."""
    rate = random.uniform(0.09, 0.11)
    new = f"{{wear: {{mean: 0, sd: 0.05}}, rate: {{mean: {rate}, sd: 0.02}}}}"
    return f"""
name: brush
step_length: 30d
parameters: {{limit: 2}}
continuous_pomdp:
  discount: 0.95
  variables: [{{name: wear, min: -0.3, max: 2.8, unit: mm}}, {{name: rate, min: 0.01, max: 0.19}}]
  initial: {new}
  failure: {{when: wear > limit, cost: {random.uniform(50, 90)}, then: renew}}
  actions:
    - {{name: run, next: {{wear: {{mean: wear + rate, sd: 0.06}}}}}}
    - {{name: renew, cost: 10, next: {new}}}
  inspections: [{{name: none}}, {{name: gauge, cost: 0.3, reads: wear, sd: 0.08}}]
"""


def ratings(random: Generator, count: int) -> str:
    """A discrete POMDP in YAML, which takes about as long to wear out whatever its size."""
    last, stride = count - 1, max(1, count // 8)
    moves = [
        f"r{at}: {{r{at}: {1 - chance:.3f}, r{min(at + stride, last)}: {chance:.3f}}}"
        for at, chance in enumerate(random.uniform(0.1, 0.4, last).round(3))
    ]
    shows = [
        f"r{at}: {{bad: {chance:.3f}, good: {1 - chance:.3f}}}"
        for at, chance in enumerate(np.linspace(0.05, 0.95, count).round(3))
    ]
    return f"""
discrete_pomdp:
  discount: 0.9
  ratings: [{", ".join(f"{{name: r{at}, cost: {9 * (at / last) ** 3}}}" for at in range(count))}]
  initial: {{r0: 1}}
  actions:
    - {{name: run, to: {{{", ".join(moves)}, r{last}: {{r{last}: 1}}}}}}
    - {{name: renew, cost: 12, to: {{{", ".join(f"r{at}: {{r0: 1}}" for at in range(count))}}}}}
  inspections: [{{name: none}}, {{name: look, cost: 0.2, shows: {{{", ".join(shows)}}}}}]
"""


def cassandra(random: Generator, states: int) -> str:
    """A discrete POMDP as a .pomdp file."""
    lines = [f"discount: 0.9\nvalues: reward\nstates: {states}\nactions: 2\nobservations: 2"]
    for state, reward in enumerate(random.random(states)):
        for action in range(2):
            lines += [
                f"T: {action} : {state} : {(state + action + n) % states} 0.25" for n in range(4)
            ]
        lines += [f"O: * : {state} : {state % 2} 1", f"R: * : {state} : * : * {reward:.4f}"]
    return "\n".join(lines) + "\n"


def write_prism(random: Generator, states: int, path: Path) -> Path:
    """An interval MDP with ten transitions a state, and its rewards."""
    jumps = np.cumsum(random.integers(1, states // 5, (2 * states, 5)), axis=1).ravel()
    state = np.arange(10 * states) // 10
    rows = zip(
        state.tolist(),
        (np.arange(10 * states) // 5 % 2).tolist(),
        ((state + jumps) % states).tolist(),
        random.integers(100, 190, 10 * states).tolist(),
        strict=True,
    )
    lines = "".join(f"{at} {choice} {to} [0.{low},0.{low + 120}]\n" for at, choice, to, low in rows)
    path.write_text(f"{states} {2 * states} {10 * states}\n{lines}")
    rewards = "".join(f"{at} {x}\n" for at, x in enumerate(random.integers(1, 9, states).tolist()))
    path.with_suffix(".srew").write_text(f"{states} {states}\n{rewards}")
    return path


def controlled(random: Generator, states: int) -> str:
    """An interval MDP whose bounds depend on a continuous control."""
    rows = [
        f"  - {{name: s{at}, cost: {at / states}, to: {{s{at}: [0.2, 0.95], "
        f"s{(at + 1) % states}: [{x / 4}*(1 - care), 0.1 + {x}*exp(-2*care)], "
        f"s{(at - 1) % states}: [{x / 2}*log(1 + care), 0.05 + 0.5*care]}}}}"
        for at, x in enumerate(random.uniform(0.2, 0.5, states))
    ]
    head = "discount: 0.9\n  controls: [{name: care, min: 0, max: 1}]\n  control_cost: 0.3*care^2"
    return f"interval_mdp:\n  {head}\n  states:\n" + "\n".join(rows)


def tanks(random: Generator, cells: int) -> str:
    """A stochastic system: two levels, of which a valve feeds the first."""
    side = round(cells**0.5)
    return f"""
stochastic_system:
  horizon: 8
  variables:
    - {{name: a, min: 0, max: 5, cells: {side}}}
    - {{name: b, min: 0, max: 5, cells: {side}}}
  controls: [{{name: valve, values: [0, 0.5, 1]}}]
  start: {{a: 2.1, b: 2.2}}
  next:
    a: {{mean: {random.uniform(0.75, 0.85)} * a + valve, sd: 0.3}}
    b: {{mean: 0.8 * b + 0.2 * a, sd: 0.3}}
"""


def histories(random: Generator, rows: int, prefix: str = "m") -> str:
    """Records of brushes, ten readings each, at uneven times."""
    units = rows // 10
    gaps = random.integers(1, 3, (units, 10))
    gaps[:, 0] = 1
    wear = np.cumsum(random.normal(random.normal(0.1, 0.012, (units, 1)) * gaps, 0.04), axis=1)
    columns = (
        np.arange(rows) // 10,
        30 * np.cumsum(gaps, axis=1).ravel(),
        (wear.ravel() + random.normal(0, 0.05, rows)).round(3),
    )
    lines = zip(*(column.tolist() for column in columns), strict=True)
    return "Unit,Time (days),Wear (mm)\n" + "".join(f"{prefix}{u},{t},{x}\n" for u, t, x in lines)


def members(count: int, prefix: str) -> str:
    """A fleet of brushes in three sizes."""
    return "Asset,limit\n" + "".join(f"{prefix}{n},{1.8 + n % 3 / 10:.1f}\n" for n in range(count))
