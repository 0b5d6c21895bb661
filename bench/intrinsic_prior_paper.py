"""Reproduces figure 2 of the intrinsic-prior paper by Schutz, Bombrun and Berthoumieu.

Usage: python bench/intrinsic_prior_paper.py DATA_FOLDER [--plot figure.png]
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline

import texgeo
from texgeo import IntrinsicPriorClassifier, WaveletGGD, WaveletSIRV

SIZES = (2, 5, 10, 20, 32)
RULES = {"equation 15": "homoscedastic", "equation 14": "heteroscedastic"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="VisTex by class, or the folder holding vistex40")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--plot", type=Path, default=Path("intrinsic-prior-figure-2.png"))
    arguments = parser.parse_args()
    folder = (
        arguments.data / "vistex40" if (arguments.data / "vistex40").is_dir() else arguments.data
    )

    def curves(methods, sizes):
        options = {"tile": 64, "split": "tiles", "train_sizes": sizes, "runs": arguments.runs}
        return texgeo.evaluate(folder, methods, **options).curves

    paper = {
        f"{family}, {equation}": make_pipeline(
            model(), IntrinsicPriorClassifier(rule=rule, shrinkage=0)
        )
        for family, model in {"GGD": WaveletGGD, "SIRV": WaveletSIRV}.items()
        for equation, rule in RULES.items()
    }
    several = make_pipeline(WaveletSIRV(), IntrinsicPriorClassifier(n_centroids=8))
    results = curves(paper, SIZES) | curves({"SIRV, 8 centroids": several}, SIZES[-1:])

    print(f"Mean kappa of {arguments.runs} runs, on {texgeo.get_config()['instruction_set']}\n")
    print("| training patches a class |", " | ".join(f"{size:5}" for size in SIZES), "|")
    print("| ------------------------ |" + " ----- |" * len(SIZES))
    for name, curve in results.items():
        kappa = dict(zip(curve.train_sizes, curve.kappa.mean(axis=1), strict=True))
        cells = (f"{kappa[size]:.3f}" if size in kappa else " " * 5 for size in SIZES)
        print(f"| {name:24} |", " | ".join(cells), "|")

    figure = Figure(layout="constrained")
    texgeo.plot_learning_curves(results, figure.subplots()).set_title("VisTex, 64×64 grey patches")
    figure.savefig(arguments.plot, dpi=150)
    print(f"\nwrote {arguments.plot}")


if __name__ == "__main__":
    main()
