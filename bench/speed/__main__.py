import argparse
import importlib
import json
import pkgutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.speed.harness import Case, measure

import texgeo

FOLDER = Path(__file__).parent
TOPICS = sorted({m.name for m in pkgutil.iter_modules([str(FOLDER)])} - {"__main__", "harness"})


def show_time(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def cases(topic: str, kinds: list[str], tiny: bool) -> Iterator[Case]:
    """Yield a topic's cases, as far as the optional peers that it imports are installed."""
    try:
        module = importlib.import_module(f"bench.speed.{topic}")
        for kind in kinds:
            yield from vars(module)[kind](tiny) if kind in vars(module) else ()
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] in ("texgeo", "bench", "tests"):
            raise
        print(f"The rest of {topic} is skipped: {error.name} is not installed", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description="Times texgeo beside its peers.")
    parser.add_argument("--topic", action="append", choices=TOPICS, help="default: all")
    parser.add_argument("--match", default="", help="only jobs whose name holds this text")
    parser.add_argument("--sweep", action="store_true", help="the untuned inputs instead")
    parser.add_argument("--tiny", action="store_true", help="check everything on small inputs")
    parser.add_argument("--seconds", type=float, default=1, help="of timing for each job")
    parser.add_argument("--one-thread", action="store_true", help="skip the jobs on more threads")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--json", type=Path, help="also write the results here")
    options = parser.parse_args()

    kinds = ["rows", "sweep"] if options.tiny else ["sweep" if options.sweep else "rows"]
    clock = time.process_time if options.cpu_time else time.perf_counter
    one_thread = options.one_thread or options.cpu_time
    results = []
    print("| job | peer | texgeo | peer | ratio | target | error | peak MB |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for topic in options.topic or TOPICS:
        for case in cases(topic, kinds, options.tiny):
            if options.match not in case.job or (one_thread and case.threads > 1):
                continue
            row = measure(case, 0 if options.tiny else options.seconds, clock)
            results.append(row)
            ratio = float(f"{row['ratio']:.3g}")
            wrong = "" if row["agrees"] else " WRONG"
            missed = " missed" if row["ratio"] < case.target and not options.tiny else ""
            print(
                f"| {case.job} | {case.peer_name} | {show_time(row['seconds'])} "
                f"| {show_time(row['peer_seconds'])} | {ratio:g}× "
                f"| {case.target:g}×{missed} | {row['error']:.1g}{wrong} "
                f"| {row['peak_megabytes']:.0f} |",
                flush=True,
            )
    if options.json:
        options.json.write_text(json.dumps({"build": texgeo.get_config(), "results": results}))
    return int(not all(row["agrees"] for row in results))


sys.exit(main())
