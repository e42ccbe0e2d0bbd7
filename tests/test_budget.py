import pytest

from w2vcli import budget


@pytest.mark.parametrize("ids", [0, 1000, 10**9])
@pytest.mark.parametrize("memory", [0, 1001, 1 << 30])
def test_no_stage_holds_more_than_the_budget(memory, ids):
    text, pairs = budget.text_in_memory(memory, ids), budget.for_pairs(memory, ids)
    stages = [budget.for_scan(memory), budget.for_phrases(memory), (text, *pairs)]
    stages.append((text, pairs.stored, pairs.stored))  # SVD's counts and their weighted form.
    assert all(min(shares) >= 0 and sum(shares) <= memory for shares in stages)
