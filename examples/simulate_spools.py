#!/usr/bin/env python3
"""Prints simulated-spools.csv: made-up wall thicknesses of 30 pipe spools, for the tutorial.

Each spool thins at a rate of its own, and is measured about every 18 months with an ultrasonic
gauge. Some visits are skipped, some give no reading, and a thin spool is renewed.
"""

import datetime
import math
import random

SEED = 7
SPOOLS = 30
LAST_DAY = datetime.date(2026, 10, 31)
NEW_WALL, NEW_WALL_SD = 9.5, 0.12  # mm
RATE, RATE_SD = -0.2, 0.06  # mm a year
DIFFUSION = 0.08  # mm over a year
GAUGE_SD = 0.1  # mm
RENEW_BELOW = 5.8  # mm


def history(name: str, draw: random.Random) -> list[str]:
    """The rows of one spool, from the day that it was fitted."""
    day = datetime.date(2006, 3, 1) + datetime.timedelta(days=draw.randrange(8 * 365))
    rows = []
    renewed = ""
    while day <= LAST_DAY:
        wall, rate = draw.gauss(NEW_WALL, NEW_WALL_SD), draw.gauss(RATE, RATE_SD)
        reading = draw.gauss(wall, GAUGE_SD)
        rows.append(f"{name},{day},{reading:.2f},{renewed}")
        while reading >= RENEW_BELOW:
            days = draw.randrange(450, 650)
            day += datetime.timedelta(days=days)
            if day > LAST_DAY:
                return rows
            years = days / 365.25
            wall += draw.gauss(rate * years, DIFFUSION * math.sqrt(years))
            luck = draw.random()
            if luck < 0.03:
                rows.append(f"{name},{day},,")
            elif luck > 0.1:
                reading = draw.gauss(wall, GAUGE_SD)
                rows.append(f"{name},{day},{reading:.2f},")
        day += datetime.timedelta(days=draw.randrange(30, 90))
        renewed = "yes"
    return rows


def main() -> None:
    draw = random.Random(SEED)
    print("SIMULATED records of pipe spools: made by simulate_spools.py and not measured")
    print("Spool,Date,Wall (mm),Renewed")
    for number in range(101, 101 + SPOOLS):
        print("\n".join(history(f"SP-{number}", draw)))


if __name__ == "__main__":
    main()
