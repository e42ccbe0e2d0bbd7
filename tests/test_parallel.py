import threading
from itertools import count, islice

import pytest

from w2vcli.parallel import map_in_order, row_blocks


def test_results_keep_their_order_when_a_later_item_ends_first():
    second_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_done.wait(60)
        second_done.set()
        return item

    assert list(map_in_order(work, range(20), threads=2)) == list(range(20))


def test_an_endless_source_is_drawn_on_only_a_little_ahead():
    source = count()
    assert list(islice(map_in_order(str, source, threads=2), 3)) == ["0", "1", "2"]
    assert next(source) < 10


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_order(lambda item: 1 / item, [1, 0, 2]))


def test_blocks_cover_the_rows_however_wide():
    assert list(row_blocks(5, 10, cells=20)) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert list(row_blocks(2, 99, cells=20)) == [slice(0, 1), slice(1, 2)]
