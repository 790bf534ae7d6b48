"""On a Dask cluster, results equal the local ones."""

import os
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import whyboard as wb
from whyboard.engines.common.job import Job
from whyboard.registry import ANALYSES
from whyboard.specs.cache import cache


@pytest.fixture(scope="module")
def cluster():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as started:
        yield started


def tables(kind, job=None):
    cache.clear()
    results = wb.example(kind).results
    return {name: results.table(name, job) for name in results.tables}


def assert_same(found, expected):
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, obj=name)


@pytest.mark.parametrize("kind", ANALYSES)
def test_results_equal_the_local_ones(cluster, kind):
    expected = tables(kind)
    with Client(cluster):
        assert_same(tables(kind), expected)


def test_a_large_input_reaches_each_worker_once(cluster):
    def whereabouts(item, large):
        time.sleep(0.02)
        return os.getpid(), large.ctypes.data, large[item]

    with Client(cluster):
        done = Job().map(whereabouts, range(30), np.arange(1e6))
    assert [value for *_, value in done] == list(range(30))
    copies = {(process, address) for process, address, _ in done}
    assert len(copies) == len(dict(copies)) == 2
    assert os.getpid() not in dict(copies)


def test_a_worker_may_be_stopped_mid_run(cluster):
    expected = tables("hawkes")
    with Client(cluster) as client:
        victims = [next(iter(client.run(os.getpid).values()))]

        def stop_a_worker(_, fraction):
            if fraction and victims:
                os.kill(victims.pop(), 9)

        assert_same(tables("hawkes", Job(stop_a_worker)), expected)
    assert not victims
