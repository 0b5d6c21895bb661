"""`texgeo segment`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import texgeo
from texgeo.cli import options
from texgeo.cli.rasters import Scheduler, Source
from texgeo.cli.terminal import note, progress_bars
from texgeo.io.atomic import check_distinct, check_output

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "segment scene.tif --strokes strokes.png -o labels.tif --save-model cover.texgeo",
        "segment other.tif --model cover.texgeo -o other-labels.tif --preview labels.png",
    )
)
def segment(
    source: Source,
    output: Annotated[Path, Option("--output", "-o", help="A .tif, .png or .npy file of labels.")],
    strokes: Annotated[
        Path | None, Option(help="A label image of the same size to learn from; 0 is unlabelled.")
    ] = None,
    model: Annotated[Path | None, Option(help="A saved segmenter, in place of strokes.")] = None,
    save_model: Annotated[Path | None, Option(help="Keep what the strokes taught.")] = None,
    probabilities: Annotated[
        Path | None, Option(help="Also write a .tif or .npy file with one band a class.")
    ] = None,
    band: options.Band = None,
    preview: options.Preview = None,
    scheduler: Scheduler = None,
    threads: options.Threads = None,
) -> None:
    """Label every pixel, learning from a few strokes."""
    from texgeo.workflows.segment import check_segment_outputs

    if (strokes is None) == (model is None):
        raise typer.BadParameter("give either --strokes or --model")
    inputs = [source, strokes, model]
    check_segment_outputs(inputs, output, probabilities, preview)
    if save_model:
        check_distinct(output, probabilities, preview, save_model)
        check_output(save_model, inputs)
    if model:
        segmenter = texgeo.load(model)
    elif strokes:
        segmenter = texgeo.train_segmenter(source, strokes, band=band)
    with progress_bars() as progress:
        texgeo.segment_raster(
            segmenter,
            source,
            output,
            band=band,
            probabilities=probabilities,
            preview=preview,
            scheduler=scheduler,
            progress=progress,
        )
    if save_model:
        texgeo.save(segmenter, save_model)
    note(f"wrote {output}: {len(segmenter.classes_)} classes")
