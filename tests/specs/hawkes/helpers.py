import pandas as pd

import whyboard as wb
from tests.shared import data_file

SEPSIS_COLUMNS = {"sequence": "Case ID", "time": "Complete Timestamp", "event": "Activity"}


def spec_of(data, **values):
    """For a table with the columns sequence, time and event."""
    return wb.HawkesSpec(data=data, **{"sequence": "sequence", "time": "time", "event": "event"} | values)


def table_of(sample):
    columns = {"sequence": sample.sequence, "time": sample.time, "event": sample.type}
    return pd.DataFrame(columns | {"start": 0.0, "end": sample.length[sample.sequence]})


def sepsis(**values):
    return wb.HawkesSpec(data=data_file("hawkes/sepsis.csv.gz"), **SEPSIS_COLUMNS | values)


def edge_set(spec):
    edges = spec.results.edges
    return set(zip(edges.cause, edges.effect))
