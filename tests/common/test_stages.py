"""Only what a change reaches is computed again, once, for all who wait."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from tests.common import toy
from tests.common.toy import ToySpec
from whyboard import WhyboardError
from whyboard.engines.common.job import Cancelled, Job
from whyboard.specs.cache import ABSENT, Cache, cache, size_of
from whyboard.specs.fingerprint import fingerprint


def recomputed(ran, spec, stage="answer", **changes):
    spec.update(**changes)
    ran.clear()
    spec.results.get(stage)
    return sorted(ran)


def test_a_change_recomputes_only_the_stages_that_read_it(ran):
    spec = ToySpec(data=pd.DataFrame({"x": [1, 2]}))
    assert recomputed(ran, spec) == ["answer", "scaled", "total"]
    assert recomputed(ran, spec, shift=5) == ["answer"]
    assert recomputed(ran, spec, scale=2) == ["answer", "scaled"]
    assert recomputed(ran, spec, title="Other") == []
    assert recomputed(ran, spec, scale=1, data=pd.DataFrame({"x": [1, 2]})) == []
    assert recomputed(ran, spec, data=pd.DataFrame({"x": [1, 3]})) == ["answer", "scaled", "total"]


def test_items_are_cached_one_by_one(ran):
    spec = ToySpec()
    assert recomputed(ran, spec, "squares") == ["square 0", "square 1"]
    assert recomputed(ran, spec, "squares", shift=1) == ["square 2"]
    assert spec.results.get("squares") == [1, 4]
    assert recomputed(ran, spec, "squares", scale=2) == ["square 1", "square 2"]


def test_a_file_counts_by_its_content(ran, tmp_path):
    (tmp_path / "t.csv").write_text("x\n1\n")
    spec = ToySpec(data=tmp_path / "t.csv")
    assert spec.results.answer.value[0] == 2
    (tmp_path / "t.csv").touch()
    assert recomputed(ran, spec) == []
    (tmp_path / "t.csv").write_text("x\n5\n")
    assert spec.results.answer.value[0] == 6


def test_no_edit_outside_reaches_the_cache(ran):
    frame = pd.DataFrame({"x": [1.0]})
    spec = ToySpec(data=frame)
    for table in (frame, spec.data, spec.results.answer):
        table.iloc[0, 0] = 99
    assert spec.results.answer.value[0] == 2
    cache.clear()
    assert spec.results.answer.value[0] == 2


def test_failures_are_not_cached(ran):
    for _ in range(2):
        with pytest.raises(WhyboardError, match="unlucky"):
            ToySpec(scale=13).results.get("answer")
    assert ran.count("scaled") == 2


@pytest.mark.parametrize("leaver", [0, 1])
def test_one_viewers_cancel_does_not_stop_anothers_run(ran, leaver):
    toy.gates[7], jobs = threading.Event(), [Job(), Job()]
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(ToySpec(scale=7).results.get, "answer", jobs[0])
        assert toy.entered[7].wait(30)
        requests = [first, pool.submit(ToySpec(scale=7).results.get, "answer", jobs[1])]
        [run] = cache._running.values()
        while len(run.waiters) < 2:
            time.sleep(0.005)
        jobs[leaver].cancel()
        time.sleep(0.05)
        toy.gates[7].set()
        assert requests[1 - leaver].result().value[0] == 7
    assert ran.count("scaled") == 1


def test_a_run_stops_when_its_last_waiter_leaves(ran):
    toy.gates[7], job = threading.Event(), Job()
    with ThreadPoolExecutor(1) as pool:
        request = pool.submit(ToySpec(scale=7).results.get, "answer", job)
        assert toy.entered[7].wait(30)
        job.cancel()
        assert isinstance(request.exception(30), Cancelled)


def test_the_cache_is_bounded_but_keeps_what_is_pinned():
    class Open:
        def keys_in_use(self):
            return {"pinned"}

    small, holder = Cache(limit=3_500), Open()
    small.pin(holder)
    for key in ("pinned", "old", "used"):
        small.put(key, np.zeros(125))
    small.get("used")
    small.put("new", np.zeros(125))
    assert [key for key in ("pinned", "old", "used", "new") if small.get(key) is ABSENT] == ["old"]


def test_fingerprints_tell_apart_what_differs():
    frames = [
        {"a": [1, 2]},
        {"a": [2, 1]},
        {"b": [1, 2]},
        {"a": ["1", "2"]},
        {"a": [1, "2"]},
        {"a": ["1", 2]},
    ]
    values = [1, 1.0, "1", True, None, (1,), {"1": 1}, np.ones(1), *map(pd.DataFrame, frames)]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint(pd.DataFrame(frames[3])) == fingerprint(pd.DataFrame(frames[3]))
    assert fingerprint(len) != fingerprint(len)


def test_a_file_edited_in_mid_use_does_not_spoil_the_cache(ran, tmp_path):
    (path := tmp_path / "a.csv").write_text("x\n1\n")
    early = ToySpec(data=path).results
    early.key("total")
    path.write_text("x\n50\n")
    with pytest.raises(WhyboardError, match="changed while"):
        early.get("total")
    path.write_text("x\n1\n")
    assert ToySpec(data=path).results.get("total") == 1


def test_the_order_of_many_categories_counts():
    names = [f"level {number}" for number in range(200)]
    swapped = [*names[:100], names[101], names[100], *names[102:]]
    assert (
        len({fingerprint(pd.DataFrame({"c": pd.Categorical(names, order)})) for order in (names, swapped)})
        == 2
    )


def test_text_held_as_objects_counts_in_full():
    texts = np.array([f"{number}" * 1000 for number in range(10)], object)
    assert min(size_of(texts, set()), size_of(pd.DataFrame({"t": texts}, dtype=object), set())) > 10_000


def test_sparse_columns_count_by_their_cells():
    rows = ([0, 1, 0], [1, 0, 0], [0, 2, 0], [0, 1, 0, 0], [0, 1, 0])
    assert len({fingerprint(pd.DataFrame({"a": pd.arrays.SparseArray(cells)})) for cells in rows}) == 4
