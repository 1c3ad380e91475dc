"""Runs the comparison with SymPy's `diffgeom` on COUNT random metrics, a fifth of them in dimension 3."""

from collections import Counter

from components.test_against_diffgeom import test_curvature_and_lie_derivative as compare

from hunt.trial import main


def hunt(seed, count, note):
    tally, faults = Counter(), []
    for number in range(count):
        size = 3 if number % 5 == 4 else 2
        tally[f"metrics of dimension {size}"] += 1
        try:
            compare(f"{seed} {number}", size)
        except AssertionError:
            faults.append(f"metric {number} disagrees")
    return tally, faults


if __name__ == "__main__":
    main(hunt, __doc__)
