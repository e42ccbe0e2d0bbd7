"""Turning scores into gains: the rate times minus the loss's derivative by the score.

The gains overwrite the scores. A cell stands for `tries` predictions, of which `hits` came true.
Tables have room for a vector more, where both are zero.
"""

from libc.math cimport INFINITY, log

from simd cimport (
    LANES, by_sign, exp_of_minus, lane_sum, load, log_of_one_plus, magnitude, sigmoid, splat,
    store, vec,
)
from tiles cimport BLOCK


cdef inline void logistic_gains(
    long cells, float* scores, const float* hits, const float* tries, float rate
) noexcept nogil:
    cdef long at
    for at from 0 <= at < cells by LANES:
        store(
            scores + at,
            splat(rate) * (load(hits + at) - load(tries + at) * sigmoid(load(scores + at))),
        )


cdef inline double logistic_loss(
    long cells, const float* scores, const float* hits, const float* tries
) noexcept nogil:
    cdef vec zero = splat(0), loss = zero, score, softplus
    cdef long at
    for at from 0 <= at < cells by LANES:
        score = load(scores + at)
        softplus = log_of_one_plus(exp_of_minus(magnitude(score))) + by_sign(score, zero, score)
        loss += load(tries + at) * softplus - load(hits + at) * score
    return lane_sum(loss)


cdef inline double softmax(
    long cells, float* scores, const float* hits, const float* tries, float rate
) noexcept nogil:
    """Each member of the block has a distribution over all rows, and `tries[member]` tries."""
    cdef float[LANES] lanes
    cdef vec top = splat(-INFINITY), total = splat(0), surprise = splat(0), gap
    cdef long at, member, past = -cells & (LANES - 1)
    for at in range(past):
        scores[cells + at] = -1e30
    for at from 0 <= at < cells by LANES:
        top = by_sign(top - load(scores + at), load(scores + at), top)
    store(lanes, top)
    for at in range(BLOCK, 2 * LANES):  # The second pass carries each maximum to all its lanes.
        lanes[at % LANES] = max(lanes[at % LANES], lanes[(at - BLOCK) % LANES])
    top = load(lanes)

    for at from 0 <= at < cells by LANES:
        gap = top - load(scores + at)
        surprise += load(hits + at) * gap
        store(scores + at, exp_of_minus(gap))
        total += load(scores + at)

    cdef double loss = lane_sum(surprise), mass
    store(lanes, total)
    for member in range(BLOCK):
        mass = 0
        for at from member <= at < LANES by BLOCK:
            mass += lanes[at]
        loss += tries[member] * log(mass)
        for at from member <= at < LANES by BLOCK:
            lanes[at] = tries[member] / mass
    for at from 0 <= at < cells by LANES:
        store(scores + at, splat(rate) * (load(hits + at) - load(lanes) * load(scores + at)))
    return loss
