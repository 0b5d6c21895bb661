"""`texgeo demo` and `texgeo evaluate`."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import texgeo
from texgeo.cli import defects, options
from texgeo.cli.terminal import check_table, emit, note, progress_bars
from texgeo.evaluation.methods import METHODS
from texgeo.io.atomic import check_output

commands = typer.Typer()
Report = Annotated[Path | None, Option(help="Also write a self-contained HTML page.")]


@commands.command(epilog=options.examples("demo --report demo.html", "demo --save-data example"))
def demo(
    report: Report = None,
    save_data: Annotated[
        Path | None, Option(help="Only write the example files, to this new folder.")
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Compare the methods on three example photographs."""
    if save_data:
        texgeo.write_example_data(save_data)
        note(f"wrote {save_data}")
        return
    note(f"brick, grass and gravel in tiles of 32×32, on {texgeo.get_config()['instruction_set']}")
    with tempfile.TemporaryDirectory() as folder:
        texgeo.write_example_data(folder)
        photos = Path(folder, "photos")
        sizes = ["2,5,20"]
        evaluate(
            photos,
            [*METHODS],
            tile=32,
            train_sizes=sizes,
            runs=5,
            seed=seed,
            report=report,
            form="table",
        )
    note("Next, try a folder of your own, with a sub-folder a class: texgeo evaluate FOLDER")


@commands.command(
    epilog=options.examples(
        "evaluate photos --report report.html",
        "evaluate labels.csv --method texture,sirv --tile 64 --train-sizes 2,5,10",
        "evaluate labels.csv --group patient",
        "evaluate photos --test other-photos",
        "evaluate brodatz --tile 128 --split tiles --method tangent-kernel --gain 0.5",
        "evaluate mvtec/carpet --method defects --report report.html",
    )
)
def evaluate(
    data: options.Data,
    method: Annotated[
        list[str] | None,
        Option(
            "--method",
            "-m",
            metavar="NAME,NAME",
            help=f"Any of {', '.join(METHODS)}, or defects alone; by default the first.",
        ),
    ] = None,
    test: Annotated[
        Path | None,
        Option(metavar="DATA", help="Test on this folder or table, and train on all of DATA."),
    ] = None,
    group: options.Group = None,
    tile: options.Tile = None,
    band: options.Bands = None,
    nodata: options.Nodata = None,
    train_sizes: Annotated[
        list[str] | None,
        Option(metavar="N,N", help="Training samples a class; by default up to half a class."),
    ] = None,
    runs: Annotated[int, Option(min=1, metavar="N", help="Random splits to average.")] = 20,
    split: Annotated[
        Literal["files", "tiles"],
        Option(help="Keep a file's tiles on one side, or mix tiles as the papers do."),
    ] = "files",
    gain: Annotated[
        float, Option(help="Dim each sample by a random factor from 1 - GAIN to 1.")
    ] = 0.0,
    invariances: options.Invariances = None,
    false_alarms: defects.FalseAlarms = None,
    settings: options.Settings = None,
    report: Report = None,
    output: options.TableOutput = None,
    form: options.Format = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Score methods on the same splits of labelled images."""
    methods = options.split_list(method) or ["texture"]
    parameters = options.parse_settings(settings, invariances, false_alarms=false_alarms)
    if defects.METHOD in methods:
        if len(methods) > 1:
            raise typer.BadParameter("defects goes with no other method", param_hint="--method")
        options.refuse_unused(
            defects.UNUSED,
            test=test,
            group=group,
            tile=tile,
            train_sizes=train_sizes,
            gain=gain or None,
        )
        bands = options.parse_bands(band)
        defects.evaluate(data, parameters, report, output, form, band=bands, nodata=nodata)
        return
    options.refuse_unused(defects.ONLY, false_alarms=false_alarms)
    try:
        sizes = [int(size) for size in options.split_list(train_sizes)]
    except ValueError:
        raise typer.BadParameter("give numbers, as in 2,5,10", param_hint="--train-sizes") from None
    dataset = texgeo.read_dataset(data, file_classes=tile is not None, group=group)
    inputs, test_set = [data, *dataset.paths], None
    if test:
        test_group = None if test.is_dir() else group
        test_set = texgeo.read_dataset(test, file_classes=tile is not None, group=test_group)
        inputs += [test, *test_set.paths]
    check_table(output, form, inputs)
    if report:
        check_output(report, inputs, (".html", ".htm"))
    with progress_bars() as progress:
        evaluation = texgeo.evaluate(
            dataset,
            methods,
            parameters=parameters,
            test=test_set,
            tile=tile,
            band=options.parse_bands(band),
            nodata=nodata,
            split=split,
            train_sizes=sizes or None,
            runs=runs,
            gain=gain,
            seed=seed,
            progress=progress,
        )
    if evaluation.split == "groups":
        note(f"each of the table's {len(set(dataset.groups or ()))} groups stays on one side")
    emit(texgeo.summarize_curves(evaluation.curves), output, form)
    if report:
        texgeo.write_report(evaluation, report)
        note(f"wrote {report}")
