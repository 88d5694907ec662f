"""How often the 95% intervals hold the truth, on simulated groups of correlated videos.

python speed/intervals.py [--trials 1000] [--groups 10 30 100]
"""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from helpers.intervals import coverage

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=1000)
parser.add_argument("--groups", type=int, nargs="+", default=[10, 30, 100])
options = parser.parse_args()
for groups in options.groups:
    shares = coverage(groups, options.trials)
    print(f"{groups} groups:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
