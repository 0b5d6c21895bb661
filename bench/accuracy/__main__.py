import argparse
from pathlib import Path

from bench.accuracy import tables
from bench.accuracy.sets import Sets
from bench.peers import DINO

TABLES = ("classes", "calibration", "vistex", "retrieval", "parts", "novelty", "rotation")

parser = argparse.ArgumentParser(description="Measures accuracy on public texture sets.")
parser.add_argument("data", type=Path, help="holds classes, vistex40, kth-tips and sipi-rotated")
parser.add_argument("--table", action="append", choices=TABLES, help="default: all")
parser.add_argument("--runs", type=int, default=20, help="splits; a quarter with over 5 a class")
parser.add_argument("--network", action="store_true", help="add networks (extra: network)")
parser.add_argument("--cache", type=Path, help="a folder that keeps the networks' features")
options = parser.parse_args()

sets = Sets(options.data, options.runs, (DINO,) if options.network else (), options.cache)
for name in options.table or TABLES:
    table = getattr(tables, name)
    print(f"\n{table.__doc__}\n")
    for number, row in enumerate(table(sets)):
        cells = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row]
        print("|", " | ".join(cells), "|", flush=True)
        if number == 0:
            print("|" + " --- |" * len(cells))
