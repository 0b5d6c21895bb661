import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

import texgeo
from texgeo.estimators.search import clusters
from texgeo.estimators.search.neighbours import nearest


def kind(path):
    return Path(path).name.split("-")[0]


@pytest.mark.parametrize("count", [1, 7, 500])
def test_neighbours_across_blocks_are_those_of_the_whole(rng, count):
    queries, vectors = rng.random((9, 20), np.float32), rng.random((100, 20), np.float32)
    distances, positions = nearest(queries, np.split(vectors, [3, 50]), count)
    expected = cdist(queries, vectors)
    assert_array_equal(positions, expected.argsort(axis=1)[:, :count])
    assert_allclose(distances, np.sort(expected, axis=1)[:, :count], atol=1e-5)


@pytest.mark.parametrize("count", [None, 4])
def test_clusters_of_a_sample_extend_to_all_and_are_numbered_by_size(rng, monkeypatch, count):
    monkeypatch.setattr(clusters, "_SAMPLE", 100)
    truth = rng.permutation(np.repeat(range(4), [200, 150, 100, 50]))
    vectors = np.eye(80)[truth] + rng.normal(0, 0.02, (500, 80))
    vectors[7] += 0.3 * np.eye(80)[(truth[7] + 1) % 4]
    numbers, distances = clusters.cluster(vectors.astype(np.float16), count, seed=0)
    assert_array_equal(numbers, truth)
    assert distances.argmax() == 7


@pytest.mark.parametrize(
    ("rows", "count", "expected"),
    [([0], None, [0]), ([0, 0, 0], 2, [0, 0, 0]), ([0, 1, 1], 3, [1, 0, 0]), ([0, 1], 1, [0, 0])],
)
def test_copies_share_a_cluster(rng, rows, count, expected):
    vectors = rng.random((2, 300)).astype(np.float16)[rows]
    assert clusters.cluster(vectors, count, 0)[0].tolist() == expected


def test_silhouettes_are_those_of_scikit_learn(rng):
    points = rng.random((40, 3))
    finest = np.append(np.arange(39) % 8, 8)
    cuts = [finest // 6, finest // 3, finest]
    expected = [silhouette_score(points, parts) for parts in cuts]
    assert_allclose(clusters.mean_silhouettes(cdist(points, points), cuts), expected)


def test_queries_find_their_texture_and_themselves(example, tmp_path):
    own = example / "photos/gravel/gravel-03.png"
    queries = [example / "new", own]
    rows = list(texgeo.find_similar(example / "photos", queries, count=4, sheet=tmp_path / "a.png"))
    assert [row["rank"] for row in rows] == [1, 2, 3, 4] * 7
    assert all(kind(row["path"]) == kind(row["query"]) for row in rows)
    assert (rows[-4]["path"], rows[-4]["distance"]) == (str(own), 0)
    assert (np.diff(np.reshape([row["distance"] for row in rows], (7, 4))) >= 0).all()
    with Image.open(tmp_path / "a.png") as sheet:
        assert_array_equal(
            sheet.crop((10, 30, 138, 158)).convert("L"), Image.open(rows[0]["query"])
        )


def test_the_tiles_of_a_scene_are_searched_and_grouped(example, tmp_path):
    regions = texgeo.read_labels(example / "regions.png")

    def regions_under(row):
        return np.unique(regions[row["row"] :, row["column"] :][:64, :64]).tolist()

    texgeo.write_image(
        tmp_path / "a.png", texgeo.read_image(example / "new/brick-14.png")[:64, :64]
    )
    found = texgeo.find_similar(example / "mosaic.png", tmp_path / "a.png", tile=64, count=3)
    assert [1 in regions_under(row) for row in found] == [True] * 3
    rows = texgeo.cluster_files(example / "mosaic.png", 3, tile=64, sheet=tmp_path / "b.png")
    pure = [(*regions_under(row), row["cluster"]) for row in rows if len(regions_under(row)) == 1]
    assert adjusted_rand_score(*zip(*pure, strict=True)) > 0.9


def test_bad_files_are_named_once_and_the_rest_do_not_depend_on_threads(example, tmp_path):
    folder = shutil.copytree(example / "photos", tmp_path / "photos")
    (folder / "empty.png").touch()
    texgeo.write_image(folder / "dot.png", np.zeros((1, 1), np.uint8))
    tables, errors = [], []
    try:
        for threads in (1, 2):
            texgeo.set_num_threads(threads)
            tables.append(list(texgeo.cluster_files(folder, 3, on_error=errors.append)))
    finally:
        texgeo.set_num_threads(None)
    assert tables[0] == tables[1] and len(errors) == 4
    kinds, numbers = zip(*((kind(row["path"]), row["cluster"]) for row in tables[0]), strict=True)
    assert len(kinds) == 42 and adjusted_rand_score(kinds, numbers) == 1


def test_impossible_searches_are_refused(example, tmp_path):
    texgeo.write_image(tmp_path / "dot.png", np.zeros((1, 1), np.uint8))
    with pytest.raises(ValueError, match=r"dot\.png: the image is too small"):
        texgeo.cluster_files(tmp_path)
    with pytest.raises(ValueError, match="at most 6"):
        texgeo.cluster_files(example / "new", 7)
    with pytest.raises(ValueError, match="also an input"):
        texgeo.find_similar(example / "new", tmp_path, sheet=tmp_path / "dot.png")
