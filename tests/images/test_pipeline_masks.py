"""Masks reach the images in every stage of scoring and cross-validation."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import texgeo
from oracles.images import texture

LABELS = np.arange(16) % 2
GRAINS = [(0.3, 1.5), (1.5, 0.3)]
# The masked three quarters of each image show a class that changes at another pace.
IMAGES = np.array(
    [
        np.hstack([texture((32, 32), i, GRAINS[i % 2]), texture((32, 96), i, GRAINS[i // 2 % 2])])
        for i in range(16)
    ]
)
MASKS = np.broadcast_to(np.arange(128) < 32, IMAGES.shape)
PIPELINES = [
    make_pipeline(texgeo.WaveletGGD(), texgeo.IntrinsicPriorClassifier()),
    make_pipeline(texgeo.Cooccurrence(8), texgeo.TangentKernelSVC()),
    make_pipeline(texgeo.LocalBinaryPatterns(), KNeighborsClassifier(1)),
]


@pytest.mark.parametrize("pipeline", PIPELINES, ids=lambda pipeline: pipeline.steps[0][0])
def test_cross_validation_equals_that_of_the_crops(pipeline):
    expected = cross_val_score(pipeline, IMAGES[..., :32], LABELS, cv=2).tolist()
    masked = np.ma.array(IMAGES, mask=~MASKS)
    assert cross_val_score(pipeline, masked, LABELS, cv=2).tolist() == expected
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(pipeline, IMAGES, LABELS, cv=2, params={"mask": MASKS})
        search = GridSearchCV(pipeline, {}, cv=2).fit(IMAGES, LABELS, mask=MASKS)
    assert routed.tolist() == expected
    assert search.best_score_ == np.mean(expected)


def test_a_loaded_pipeline_scores_with_the_mask(tmp_path):
    texgeo.save(PIPELINES[0].fit(IMAGES[..., :32], LABELS), tmp_path / "model")
    model = texgeo.load(tmp_path / "model")
    assert model.score(IMAGES, LABELS) < 0.8
    assert model.score(IMAGES, LABELS, mask=MASKS) == 1
    assert model.score(IMAGES, LABELS, np.ones(16), mask=MASKS) == 1
