"""Finds image files and their labels, in folders and in tables."""

import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from texgeo.io.atomic import PathLike
from texgeo.io.formats import IMAGE_SUFFIXES
from texgeo.io.label_tables import as_label, legible, read_table

Paths: TypeAlias = PathLike | Iterable[PathLike]

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir")
_UNREAD_SUFFIXES = frozenset(
    {".heic", ".heif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".dcm", ".exr", ".psd"}
    | {".ndpi", ".mrxs", ".scn", ".vsi", ".bif", ".isyntax", ".czi", ".nd2", ".lif", ".lsm", ".oib"}
)


@dataclass(frozen=True)
class Dataset:
    """Image files and their labels, ordered by label and then by path.

    Parameters
    ----------
    paths : list of Path
    labels : list of str
        The class of each file.
    groups : list of str, optional
        The patient, specimen or site of each file. No split parts the files of one group.

    Examples
    --------
    >>> from pathlib import Path
    >>> texgeo.Dataset([Path("a.png"), Path("b.png")], ["oak", "ash"]).labels
    ['oak', 'ash']
    """

    paths: list[Path]
    labels: list[str]
    groups: list[str] | None = None


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def stem(path: Path) -> str:
    """Return a file's name without its ending, which may be double, as in ``.nii.gz``."""
    return re.sub(r"(\.ome|\.nii)?\.[^.]*$", "", path.name, flags=re.IGNORECASE)


def find_images(
    sources: PathLike | Iterable[PathLike], suffixes: Collection[str] = IMAGE_SUFFIXES
) -> list[Path]:
    """Return the files given, and the images at any depth in the folders given, in a stable order.

    Hidden files and folders, and files of other types, are passed over. A warning names pictures
    of a format that is not read, and links that lead nowhere or in a circle.

    Parameters
    ----------
    sources : str, Path or a list of them
    suffixes : collection of str
        The endings to look for in folders, in lower case. By default those of `read_image`.

    Returns
    -------
    list of Path

    Examples
    --------
    >>> from pathlib import Path
    >>> Path("photos/oak").mkdir(parents=True)
    >>> texgeo.write_image("photos/oak/1.png", np.zeros((8, 8), np.uint8))
    >>> [path.as_posix() for path in texgeo.find_images("photos")]
    ['photos/oak/1.png']
    """
    paths: list[Path] = []
    for source in as_paths(sources):
        if not source.is_dir():
            paths.append(source)
            continue
        files = [(path.suffix.lower(), path) for path in _walk(source, ())]
        if unread := [path for suffix, path in files if suffix in _UNREAD_SUFFIXES]:
            warnings.warn(
                f"{len(unread)} picture(s) of a format that is not read are passed over, such as "
                f"{unread[0]}; convert them to PNG or TIFF",
                stacklevel=2,
            )
        found = [path for _, path in files if path.name.lower().endswith(tuple(suffixes))]
        if not found:
            raise ValueError(f"{source} holds no image ({', '.join(sorted(suffixes))})")
        paths += found
    return paths


def read_dataset(
    source: PathLike | Dataset, *, file_classes: bool = False, group: str | None = None
) -> Dataset:
    """Read a folder with one sub-folder a class, or a table with columns ``path`` and ``label``.

    Parameters
    ----------
    source : str, Path or Dataset
        A `Dataset` is returned as it is.
    file_classes : bool
        A folder without sub-folders holds one class a file.
    group : str, optional
        The table's column of groups, or ``""`` for none. By default, columns called ``group``,
        ``patient`` or ``specimen`` give the groups, or else one called ``site``.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from pathlib import Path
    >>> Path("1.png").touch()
    >>> _ = Path("labels.csv").write_text("File;Class;Patient\\n1.png;stroma;007\\n")
    >>> dataset = texgeo.read_dataset("labels.csv")
    >>> dataset.labels, dataset.groups
    (['stroma'], ['007'])
    """
    if isinstance(source, Dataset):
        return source
    source = Path(source)
    source.stat()
    if not source.is_dir():
        labels, groups = read_table(source, group)
    elif group:
        raise ValueError(f"{source} is a folder, with no column {group!r}; give a table instead")
    else:
        labels, groups = _read_folder(source, file_classes), None
    classes = set(labels.values())
    if not classes:
        raise ValueError(f"{source} lists no image; add a row for each below the header")
    if len({name.casefold() for name in classes}) < len(classes):
        warnings.warn(
            f"{source}: labels that differ only in case are separate classes", stacklevel=2
        )
    paths = sorted(labels, key=lambda path: (labels[path], path.parts))
    return Dataset(
        paths,
        [labels[path] for path in paths],
        [groups[path] for path in paths] if groups else None,
    )


def _walk(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        warnings.warn(f"{folder} is a link to a folder above it, and is passed over", stacklevel=2)
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        path = folder / entry.name
        try:
            if entry.is_symlink():
                entry.stat()
        except OSError as error:
            # A lost image stays in the list, so that the job reports it as one that failed.
            if not (isinstance(error, FileNotFoundError) and path.suffix.lower() in IMAGE_SUFFIXES):
                warnings.warn(f"the link {path} is passed over: {error.strerror}", stacklevel=2)
                continue
        if entry.is_dir():
            yield from _walk(path, (*ancestors, real))
        else:
            yield path


def _read_folder(folder: Path, file_classes: bool) -> dict[Path, str]:
    paths, depth = find_images(folder), len(folder.parts)
    names = {path: path.parts[depth] for path in paths if len(path.parts) > depth + 1}
    if not names and file_classes:
        names = {path: path.stem for path in paths}
    if not names:
        raise ValueError(
            f"{folder} has no sub-folders of images; make one a class, give a table of paths and "
            "labels, or cut each file into tiles (--tile) as a class of its own"
        )
    if loose := [path for path in paths if path not in names]:
        warnings.warn(
            f"{len(loose)} image(s) outside the class folders are not used, such as {loose[0]}",
            stacklevel=3,
        )
    return {path: as_label(legible(name)) for path, name in names.items()}
