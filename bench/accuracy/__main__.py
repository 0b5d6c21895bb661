import argparse
from pathlib import Path

from bench.accuracy import tables
from bench.accuracy.sets import Sets

TABLES = ("peers", "ablation", "calibration", "novelty", "rotation")

parser = argparse.ArgumentParser(description="Measures accuracy on public texture sets.")
parser.add_argument("data", type=Path, help="holds vistex40, kth-tips, sipi-rotated, sipi-mosaic")
parser.add_argument("--table", action="append", choices=TABLES, help="default: all")
parser.add_argument("--runs", type=int, default=20, help="random splits")
parser.add_argument("--network", action="store_true", help="add networks (extra: network)")
options = parser.parse_args()

sets = Sets(options.data, options.runs, options.network)
for name in options.table or TABLES:
    table = getattr(tables, name)
    print(f"\n{table.__doc__}\n")
    for number, row in enumerate(table(sets)):
        cells = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row]
        print("|", " | ".join(cells), "|", flush=True)
        if number == 0:
            print("|" + " --- |" * len(cells))
