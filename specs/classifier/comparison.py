"""Two analyses side by side: their measures, and the groups in which errors went or came."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from whyboard.engines.common.false_discovery import LEVEL, q_values
from whyboard.engines.common.job import Job
from whyboard.specs.classifier.diagnosis import describe_group, naming_features
from whyboard.specs.stages import Pipeline, Results
from whyboard.specs.wording import count

comparison = Pipeline("classifier comparison")

FEWEST_CHANGED = 6  # with fewer, no sign test can reach 5%


@comparison.table("metrics")
def metrics(first: Results, second: Results, job: Job) -> pd.DataFrame:
    before, after = (side.table("summary", job).iloc[0] for side in (first, second))
    table = pd.DataFrame({"first": before, "second": after, "change": after - before})
    return table.rename_axis("measure").reset_index()


@comparison.stage
def shared(first: Results, second: Results, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The places, in each, of the rows that both diagnose. Tables whose labels differ share none."""
    same = np.array_equal(first.get("labels", job).truth, second.get("labels", job).truth)
    rows = [side.get("diagnosed", job).rows[: None if same else 0] for side in (first, second)]
    return np.intersect1d(rows[0], rows[1], assume_unique=True, return_indices=True)[1:]


@comparison.stage
def wrong(first: Results, second: Results, shared: tuple, job: Job) -> list[np.ndarray]:
    return [
        side.get("diagnosis", job).outcome[places] % 2 == 1 for side, places in zip((first, second), shared)
    ]


@comparison.table("groups")
def groups(first: Results, second: Results, shared: tuple, wrong: list[np.ndarray], job: Job) -> pd.DataFrame:
    """Each side's groups, followed over the shared rows, with a sign test on the items that changed."""
    (before, after), tables = wrong, []
    for name, side, places in zip(("first", "second"), (first, second), shared):
        found = side.get("by_explanation", job)
        group = found.grouping.group[places]
        tallies = {"count": slice(None), "errors_first": before, "errors_second": after}
        tallies |= {"mended": before & ~after, "broken": after & ~before}
        table = found.table[["explanation", "prediction", "status", "support"]].assign(
            **{
                column: np.bincount(group[which], minlength=len(found.table))
                for column, which in tallies.items()
            }
        )
        changed = (table.mended + table.broken).to_numpy()
        p = np.minimum(2 * bdtr(np.minimum(table.mended, table.broken), changed, 0.5), 1)
        table["q_value"] = q_values(np.where(changed >= FEWEST_CHANGED, p, np.nan))
        verdict = np.where(table.mended > table.broken, "mended", "broken")
        table["verdict"] = np.where(table.q_value <= LEVEL, verdict, "no clear change")
        table.insert(0, "side", name)
        tables.append(table[table["count"] > 0])
    both = pd.concat(tables)
    return both.iloc[np.argsort(-(both.mended - both.broken).abs().to_numpy(), kind="stable")].reset_index(
        drop=True
    )


def name_of(group: pd.Series) -> str:
    return describe_group(naming_features(group.explanation, group.support), group.status)


@comparison.stage
def headline(wrong: list[np.ndarray]) -> str:
    before, after = wrong
    if not len(before):
        return "The two analyses diagnose no row in common, so only their measures can be compared."
    return (
        f"On the {count(len(before), 'row')} that both diagnose, errors go from {before.sum():,} to "
        f"{after.sum():,}: {(before & ~after).sum():,} mended and {(after & ~before).sum():,} broken."
    )


@comparison.stage
def text(headline: str, groups: pd.DataFrame) -> list[str]:
    clear = groups[(groups.verdict != "no clear change") & (groups.side == "first")]
    return [headline] + [
        f"“{name_of(row)}” is {row.verdict}: its errors go from {row.errors_first:,} to {row.errors_second:,}."
        for _, row in clear.head(5).iterrows()
    ]
