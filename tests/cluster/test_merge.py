"""The merge rule and its kernel, with the ranks played by one process."""

import numpy as np
import pytest

from w2vcli import native
from w2vcli.methods.merge_rule import Curvature
from w2vcli.model.matrices import padded_width, zero_rows


def merge(start, replicas, uses, curvature, dim, cohesion):
    """The merged matrix, and how many records each rank sent."""
    kernel, ranks = native.merging, len(replicas)
    shape = (ranks, -(-len(start) // ranks), dim + 2)
    buffers = np.zeros((ranks, *shape), np.float32)
    sent = [kernel.pack(*of_rank) for of_rank in zip(replicas, uses, buffers, strict=True)]
    results, moved = np.zeros(shape, np.float32), np.zeros(ranks, np.int64)
    for owner in range(ranks):
        counts = np.array([len(parts[owner]) for parts in sent])
        incoming = buffers[:, owner].copy()
        owned = start[owner::ranks].copy(), cohesion[owner::ranks].copy()
        moved[owner] = kernel.settle(incoming, counts, owner, *owned, curvature, results[owner])
    merged = start.copy()
    kernel.unpack(results, moved, merged)
    return merged, [sum(map(len, parts)) for parts in sent]


def padded(values):
    rows = zero_rows(*values.shape)
    rows[:, : values.shape[1]] = values
    return rows


def partners(rng, dim):
    """Like trained vectors, they have a long mean."""
    return padded(rng.normal(0, 0.2, (512, dim)) + rng.normal(0, 1.7 / dim**0.5, dim))


@pytest.mark.parametrize(("dim", "ranks"), [(1, 2), (17, 3), (300, 32)])
def test_kernel_equals_numpy(isa, dim, ranks):
    rng = np.random.default_rng(dim)
    start = padded(rng.normal(size=(29, dim)))
    uses = (rng.integers(1, 500, (ranks, 29)) * (rng.random((ranks, 29)) < 0.4)).astype(np.float32)
    uses[:, 5] = 0
    changes = np.array([padded(rng.normal(size=(29, dim))) * (used > 0)[:, None] for used in uses])
    curvature = Curvature.of(partners(rng, dim), dim, 0.01)
    cohesion = rng.random((29, 1), np.float32)
    merged, sent = merge(start, start + changes, uses, curvature, dim, cohesion[:, 0])
    along = curvature.along * cohesion
    along[:, 0] = curvature.along[0]

    def scale(stiffness):
        def reach(x):
            return (2 + x) / (2 + 2 * x + x * x)

        total = uses.sum(axis=0)[:, None]
        a_rank = (uses**2).sum(axis=0)[:, None] / np.maximum(total, 1)
        return reach(stiffness * total) / reach(stiffness * a_rank)

    change, directions = changes.sum(axis=0), curvature.directions
    usual = scale(curvature.elsewhere * cohesion)
    stiff = (change @ directions.T * (scale(along) - usual)) @ directions
    np.testing.assert_allclose(merged, start + usual * change + stiff, atol=1e-4)
    in_one_process = start.copy()
    for owner in range(ranks):
        rule = uses, cohesion[:, 0], curvature
        native.merging.merge_replicas(in_one_process, start + changes, *rule, owner)
    np.testing.assert_allclose(in_one_process, merged, atol=1e-4)
    assert (merged[5] == start[5]).all() and not merged[:, dim:].any()
    assert sent == np.count_nonzero(uses, axis=1).tolist()


@pytest.mark.parametrize("ranks", [2, 8, 32])
def test_on_a_quadratic_loss_the_merge_lands_nearer_one_process_than_the_average(ranks):
    """Each row starts away from its optimum at zero, and is used from once to a million times."""
    rng, dim, rate = np.random.default_rng(0), 50, 0.005
    sample = partners(rng, dim)
    stiffness, axes = np.linalg.eigh(rate * sample.T @ sample / len(sample))
    uses = np.logspace(0, 6, 40, dtype=np.float32)
    start = padded(rng.normal(size=(40, dim)) + sample.mean(axis=0)[:dim])

    def trained(times):
        left = np.exp(-np.outer(times, stiffness.clip(0)))
        return ((start @ axes * left) @ axes.T).astype(np.float32)

    curvature = Curvature.of(sample, dim, rate)
    merged, _ = merge(
        start, [trained(uses)] * ranks, [uses] * ranks, curvature, dim, np.ones_like(uses)
    )
    wanted = trained(ranks * uses)

    def worst_miss(rows):
        misses, journeys = (np.linalg.norm(x - wanted, axis=1) for x in (rows, start))
        return (misses / journeys).max()

    average = trained(uses)
    assert worst_miss(merged) < worst_miss(average) / 2


def test_curvature_of_untrained_vectors_is_zero():
    curvature = Curvature.of(zero_rows(512, 20), 20, 0.01)
    assert curvature.directions.shape[1] == padded_width(20)
    assert np.isfinite(curvature.directions).all()
    assert not curvature.along.any() and curvature.elsewhere == 0
