"""Prints the requirements of some groups of pyproject.toml, one a line."""

import argparse
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
groups = settings["project"]["optional-dependencies"] | {
    "build": settings["build-system"]["requires"],
    "main": settings["project"]["dependencies"],
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--oldest", action="store_true", help="pin each to its lower bound")
parser.add_argument("groups", nargs="+", choices=groups)
options = parser.parse_args()
for group in options.groups:
    for requirement in groups[group]:
        print(requirement.replace(">=", "==") if options.oldest else requirement)
