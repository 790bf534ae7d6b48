import io
import tarfile

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import whyboard as wb
from tests.shared import data_file
from tests.specs.hawkes.helpers import SEPSIS_COLUMNS, edge_set, sepsis

MIMIC = """
format = 1
kind = "hawkes"
sequence = "hadm_id"
time = "charttime"
event = ["label", "fluid"]
start = "admittime"
end = "dischtime"
outside = "drop"
events = { top = 40 }
where = { gender = ["F"], anchor_age = { min = 60 } }

[data]
path = "FOLDER/labevents.csv.gz"
join = [{ path = "FOLDER/d_labitems.csv.gz", on = "itemid" }]
rows = { flag = ["abnormal"] }

[attributes]
path = "FOLDER/admissions.csv.gz"
join = [{ path = "FOLDER/patients.csv.gz", on = "subject_id" }]
"""


def test_sepsis_as_it_is_shows_the_care_pathway():
    spec = sepsis()
    assert spec.results.summary[["sequences", "events", "types"]].values.tolist() == [[1_050, 15_214, 16]]
    assert {("ER Registration", "ER Triage"), ("ER Triage", "ER Sepsis Triage")} <= edge_set(spec)
    assert "31% of events share their time" in spec.results.text
    assert "mostly extrapolated for 'Return ER → " in spec.results.text
    assert wb.HawkesSpec.guess(spec.data).items() >= SEPSIS_COLUMNS.items()


def test_an_age_on_one_row_of_each_case_selects_whole_cases():
    raw = pd.read_csv(
        data_file("hawkes/sepsis.csv.gz"), sep=";", keep_default_na=False, na_values={"Age": ""}
    )
    old = raw[raw.groupby("Case ID").Age.transform("max") >= 70]
    summary = sepsis(where={"Age": {"min": 70}}).results.summary.iloc[0]
    assert (summary.sequences, summary.events) == (old["Case ID"].nunique(), len(old))


def test_the_alarm_log_against_its_expert_graph(tmp_path):
    with tarfile.open(data_file("hawkes/18V_55N_Wireless.tar.gz")) as archive:
        (tmp_path / "alarms.csv").write_bytes(archive.extractfile("18V_55N_Wireless/Alarm.csv").read())
        truth = np.load(io.BytesIO(archive.extractfile("18V_55N_Wireless/DAG.npy").read()))
    spec = wb.HawkesSpec(**wb.HawkesSpec.guess(tmp_path / "alarms.csv"), reference=np.argwhere(truth))
    assert (spec.sequence, spec.time, spec.event) == ("device_id", "start_timestamp", "alarm_id")
    pairs = spec.results.pairs.query("cause != effect")
    assert spec.results.evaluation.f1[0] >= 0.55
    assert roc_auc_score(truth[pairs.cause.astype(int), pairs.effect.astype(int)], pairs.score) >= 0.75


def test_mimic_from_a_spec_file_alone(tmp_path):
    folder = data_file("hawkes/mimic-iv-demo")
    (tmp_path / "labs.toml").write_text(MIMIC.replace("FOLDER", folder.as_posix()))
    labs, items, stays, patients = (
        pd.read_csv(folder / f"{name}.csv.gz")
        for name in ("labevents", "d_labitems", "admissions", "patients")
    )
    stays = stays.merge(patients).query("gender == 'F' and anchor_age >= 60")
    labs = labs.merge(items).merge(stays).query("flag == 'abnormal' and admittime <= charttime <= dischtime")
    commonest = (labs.label + " " + labs.fluid).value_counts().head(40)
    results = wb.load(tmp_path / "labs.toml").results
    assert results.summary[["sequences", "events"]].values.tolist() == [[len(stays), commonest.sum()]]
    assert len(set(results.edges.cause) & set(commonest.index)) >= 10
    assert all(len(results.table(name)) for name in results.tables)
