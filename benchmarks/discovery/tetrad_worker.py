"""Runs under tetrad-port's own interpreter: times one algorithm on each table of an array file."""

import json
import sys
import time

import numpy as np
import tetrad_port

SEARCHES = {
    "fges": (tetrad_port.run_fges_raw, {"penalty_discount": 2.0}),
    "boss": (tetrad_port.run_boss_raw, {"penalty_discount": 2.0}),
    "fci": (tetrad_port.run_fci_raw, {"initial_algorithm": "pc", "alpha": 0.01, "depth": 4}),
}

if __name__ == "__main__":
    search, settings = SEARCHES[sys.argv[1]]
    settings |= json.loads(sys.argv[3])
    tables = [np.asfortranarray(table) for table in np.load(sys.argv[2])]
    names = [f"x{column}" for column in range(tables[0].shape[1])]
    print("ready", flush=True)
    start = time.perf_counter()
    graphs = [search(data=table, col_names=names, **settings) for table in tables]
    print(json.dumps([time.perf_counter() - start, [list(graph.edges) for graph in graphs]]))
