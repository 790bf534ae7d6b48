"""Two explanations side by side."""

import pandas as pd

from whyboard.engines.common.job import Job
from whyboard.specs.bayes.tables import findings_table
from whyboard.specs.bayes.wording import prediction
from whyboard.specs.stages import Pipeline, Results
from whyboard.specs.wording import series

comparison = Pipeline("bayes comparison")


def _side_by_side(sides: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """Rows keep the first side's order."""
    rows = pd.concat([side[keys] for side in sides]).drop_duplicates()
    both = sides[0].merge(sides[1], "outer", keys, suffixes=("_first", "_second"))
    return rows.merge(both, "left", keys)


@comparison.table("posterior", individual=True)
def posterior(first: Results, second: Results, job: Job) -> pd.DataFrame:
    sides = []
    for study in (side.get("case_study", job) for side in (first, second)):
        network, target = study.subject.network, study.target
        columns = {"state": network.states[target], "probability": study.posterior(target)[0]}
        sides.append(pd.DataFrame({"variable": network.names[target]} | columns))
    both = _side_by_side(sides, ["variable", "state"])
    likeliest_first = (
        (-both.filter(like="probability").max(axis=1).round(12)).sort_values(kind="stable").index
    )
    return both.loc[likeliest_first].reset_index(drop=True)


@comparison.table("findings", individual=True)
def findings(first: Results, second: Results, job: Job) -> pd.DataFrame:
    tables = [
        findings_table(side.get("case_study", job), side.get("case_state", job)) for side in (first, second)
    ]
    return _side_by_side([table[["variable", "state", "impact", "role"]] for table in tables], ["variable"])


@comparison.stage
def headline(findings: pd.DataFrame) -> str:
    differing = findings.variable[findings.state_first != findings.state_second]
    return f"The findings differ in {series(differing)}." if len(differing) else "The findings are the same."


@comparison.stage
def text(headline: str, first: Results, second: Results, job: Job) -> list[str]:
    """Of the case in focus, as the tables are, even where a side's own headline is about all of `cases`."""
    lines = [headline]
    for name, side in {"First": first, "Second": second}.items():
        study = side.get("case_study", job)
        row = "" if study.subject.row is None else f", case {study.subject.row:,}"
        lines.append(f"{name}{row}: {prediction(study, side.get('case_state', job))}")
    return lines
