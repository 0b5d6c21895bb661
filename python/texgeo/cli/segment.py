"""`texgeo segment`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import texgeo
from texgeo.cli import options
from texgeo.cli.rasters import Scheduler
from texgeo.cli.terminal import Failures, emit, note, progress_bars
from texgeo.io.atomic import check_distinct, check_output

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "segment scene.tif --strokes strokes.png -o labels.tif --save-model cover.texgeo",
        "segment other.tif --model cover.texgeo -o labels.tif --truth truth.tif --preview a.png",
        "segment scenes --strokes strokes -o labels",
    )
)
def segment(
    sources: Annotated[list[Path], Argument(help="Images, stacks, or folders of them.")],
    output: Annotated[
        Path,
        Option("--output", "-o", help="A .tif, .png or .npy file; for several images, a folder."),
    ],
    strokes: Annotated[
        list[Path] | None,
        Option(
            help="A label image, painting or polygons to learn from. Give one for each image, "
            "or a folder of files named after their images."
        ),
    ] = None,
    model: Annotated[Path | None, Option(help="A saved segmenter, in place of strokes.")] = None,
    save_model: Annotated[Path | None, Option(help="Keep what the strokes taught.")] = None,
    detail: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="0..1",
            help="From wide regions to single pixels; by default the strokes decide.",
        ),
    ] = None,
    truth: Annotated[
        list[Path] | None,
        Option(help="True labels, given as strokes are: report confusion, kappa and IoU."),
    ] = None,
    field: Annotated[
        str | None, Option(metavar="NAME", help="The polygons' field that holds the class.")
    ] = None,
    probabilities: Annotated[
        Path | None, Option(help="Also write a .tif or .npy file with one band a class.")
    ] = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    preview: options.Preview = None,
    form: options.Format = None,
    scheduler: Scheduler = None,
    threads: options.Threads = None,
) -> None:
    """Label every pixel, learning from a few strokes."""
    if (strokes is None) == (model is None):
        raise typer.BadParameter("give either --strokes or --model")
    if model:
        options.refuse_unused("needs --strokes, since a model has its own", detail=detail)
    if not truth:
        options.refuse_unused("needs --truth", format=form, field=field if model else None)

    from texgeo.workflows.segment_inputs import has_polygons, is_stack
    from texgeo.workflows.segment_outputs import Legend, Outputs

    source = sources[0] if len(sources) == 1 and not sources[0].is_dir() else sources
    outputs = Outputs(output, probabilities, preview)
    inputs = [*sources, *(strokes or ()), *(truth or ()), model]
    if isinstance(source, list):
        outputs.check_folders()
    else:
        outputs.check(inputs, stack=source.suffix.lower() != ".npy" and is_stack(source, 0))
    if save_model:
        check_distinct(*outputs, save_model)
        check_output(save_model, inputs)

    reading: dict[str, Any] = {"band": options.parse_bands(band), "nodata": nodata}
    if strokes:
        segmenter = texgeo.train_segmenter(
            sources,
            strokes,
            field=field if not truth or has_polygons(strokes) else None,
            detail="auto" if detail is None else detail,
            **reading,
        )
    elif model:
        segmenter = texgeo.load(model)
    failures = Failures()
    with progress_bars() as progress:
        agreement = texgeo.segment_raster(
            segmenter,
            source,
            output,
            probabilities=probabilities,
            preview=preview,
            truth=truth,
            field=field,
            scheduler=scheduler,
            on_error=failures,
            progress=progress,
            **reading,
        )
    if save_model:
        texgeo.save(segmenter, save_model)
    legend = Legend(segmenter)
    note(f"wrote {output}: {len(legend.classes)} classes, detail {segmenter.detail_:g}")
    if legend.is_text:
        note(", ".join(f"{label} = {name}" for label, name in legend.names.items()))
    if agreement and agreement.pairs:
        emit(agreement.rows(legend.names), None, form)
    failures.finish()
