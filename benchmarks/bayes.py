"""Explanations against pyAgrum's ShaferShenoyInference, on the networks that pgmpy installs."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import whyboard as wb
from benchmarks.harness import Row, apart, timed
from whyboard.engines.bayes import schedule
from whyboard.engines.bayes.explain import Explanation, explain
from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.bayes.simulate import sample
from whyboard.engines.common.job import Job
from whyboard.specs.sources.networks.examples import shipped_file
from whyboard.specs.sources.networks.source import read_network

TARGETS = {
    "alarm": "INTUBATION",
    "hepar2": "Cirrhosis",
    "win95pts": "PrtData",
    "andes": "GOAL_99",
    "pathfinder": "Fault",
}
ALL_TARGETS = TARGETS | {"munin1": "DIFFN_SEV"}
PEER, PEER_CASES = "pyAgrum", 10
# The last view to be drawn is plain HTML, and its model needs a name to be watched by.
NAME_ADVICE = """() => [...Bokeh.documents[0].all_models]
    .find(model => model.text?.includes?.(" bits")).setv({name: "advice"}, {sync: false})"""
QUICK_CHANGE = {"state": "compensate"}


@cache
def _network(name: str) -> Network:
    return read_network({"example": name})


def _problem(name: str, seed: int, cases: int, findings: int = 30) -> tuple[Network, int, Findings]:
    network, rng = _network(name), np.random.default_rng(seed)
    target = network.names.index(ALL_TARGETS[name])
    variables = np.sort(rng.permutation(np.delete(np.arange(len(network)), target))[:findings])
    return network, target, Findings(variables, sample(network, cases, rng)[:, variables])


def _frame(network: Network, findings: Findings) -> pd.DataFrame:
    columns = zip(findings.variables, findings.states.T)
    return pd.DataFrame({network.names[v]: np.array(network.states[v])[states] for v, states in columns})


def _changes(network: Network, target: int, case: Findings, count: int = 7) -> list[Findings]:
    """The case, then each time with one more of its influential findings at another possible value."""
    steps = [case]
    for column in np.argsort(-explain(network, target, case, None, Job()).impact[0]):
        trial = steps[-1].take(np.array([0]))
        trial.states[0, column] = (trial.states[0, column] + 1) % len(network.states[case.variables[column]])
        if len(steps) <= count and explain(network, target, trial, None, Job()).log_probability[0] > -np.inf:
            steps.append(trial)
    return steps


class Peer:
    """One engine, with the same tables and only the queries that we compute. It works out no roles."""

    def __init__(self, model: Any, network: Network, ours: Explanation) -> None:
        import pyagrum

        self.engine = pyagrum.ShaferShenoyInference(model)
        self.engine.setNumberOfThreads(1)  # More only slow it down at these sizes.
        self.queries, self.target = ours.queries.variables.tolist(), ours.queries.target
        self.engine.setTargets({network.names[query] for query in self.queries})
        self.seen: dict[int, int] = {}

    def without(self, findings: Findings) -> np.ndarray:
        """The target's posteriors by case and left-out finding, in its best order: values change innermost."""
        variables, answers = findings.variables.tolist(), []
        for left_out in [None, *variables]:
            answers.append(
                [self._ask(dict(zip(variables, row)), left_out) for row in findings.states.tolist()]
            )
        return np.array(answers[1:]).swapaxes(0, 1)

    def _ask(self, wanted: dict, left_out: int | None) -> np.ndarray:
        wanted.pop(left_out, None)
        if left_out in self.seen:
            self.engine.eraseEvidence(left_out)
        for variable, state in wanted.items():
            if self.seen.get(variable) != state:
                (self.engine.chgEvidence if variable in self.seen else self.engine.addEvidence)(
                    variable, state
                )
        self.seen = wanted
        self.engine.makeInference()
        return {query: self.engine.posterior(query) for query in self.queries}[self.target].toarray()


def _peer_model(network: Network) -> Any:
    import pyagrum

    model = pyagrum.BayesNet()
    for name, states in zip(network.names, network.states):
        model.add(pyagrum.LabelizedVariable(name, "", len(states)))
    for child, (parents, table) in enumerate(zip(network.parents, network.tables)):
        for parent in reversed(parents):
            model.addArc(parent, child)
        model.cpt(child).fillWith(table.ravel().tolist())
    return model


def _unplanned(network: Network, target: int, case: Findings) -> Explanation:
    schedule._chosen.cache_clear()
    fresh = Network(network.names, network.states, network.parents, network.tables)
    return explain(fresh, target, case, None, Job())


def _first_answer(model: Any, network: Network, ours: Explanation) -> np.ndarray:
    return Peer(model, network, ours).without(ours.findings)


def _median_seconds(work: Callable[[Any], Any], items: list) -> float:
    """The first item only warms up."""
    return statistics.median([timed(partial(work, item), 1)[0] for item in items][1:])


def against_pyagrum(seed: int) -> Iterator[Row]:
    first_cases = []
    for name in TARGETS:
        network, target, findings = _problem(name, seed, 1000)
        model, ours = _peer_model(network), partial(explain, network, target, alpha=None, job=Job())
        case = ours(findings.take(slice(1)))
        seconds, explained = timed(partial(_unplanned, network, target, findings))
        peer = Peer(model, network, explained)
        peer_seconds, theirs = timed(partial(peer.without, findings.take(slice(PEER_CASES))), 1)
        gap = np.abs(theirs - explained.without[:PEER_CASES]).max()
        note = (
            f"with planning and roles; the peer is scaled from {PEER_CASES} cases; they differ by {gap:.0e}"
        )
        yield Row(
            f"{name}: 1,000 cases of 30 findings",
            seconds,
            PEER,
            peer_seconds * 1000 / PEER_CASES,
            target="50x",
            note=note,
        )
        steps = _changes(network, target, case.findings)
        sides = _median_seconds(ours, steps), _median_seconds(peer.without, steps)
        yield Row(f"{name}: one finding changes", sides[0], PEER, sides[1], target="10x")
        first = (
            timed(partial(_unplanned, network, target, case.findings))[0],
            timed(partial(_first_answer, model, network, case))[0],
        )
        first_cases.append(first)
        yield Row(f"{name}: a first case, with planning", first[0], PEER, first[1])
    ours_mean, peer_mean = map(statistics.geometric_mean, zip(*first_cases))
    yield Row("A first case: geometric mean of the five", ours_mean, PEER, peer_mean, target="2x")


def _explained(spec: Any, evidence: pd.Series) -> list[pd.DataFrame]:
    spec.evidence = evidence
    results = spec.results
    return [results.table(name) for name in ("posterior", "findings", "intermediates", "summary")]


def through_the_spec(seed: int) -> Iterator[Row]:
    for name in TARGETS:
        network, target, case = _problem(name, seed, 1)
        spec = wb.BayesSpec(network={"example": name}, target=TARGETS[name])
        steps = [_frame(network, step).iloc[0] for step in _changes(network, target, case)]
        seconds = _median_seconds(partial(_explained, spec), steps)
        yield Row(
            f"{name}: a changed finding, through the spec", seconds, target="20 ms", note="four result tables"
        )


def reading(seed: int) -> Iterator[Row]:
    import gzip

    import pyagrum

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pathfinder.bif"
        path.write_bytes(gzip.decompress(shipped_file("pathfinder").read_bytes()))
        ours, theirs = (
            timed(work)[0] for work in (partial(read_network, path), partial(pyagrum.loadBN, str(path)))
        )
    yield Row(
        "Read pathfinder", ours, PEER, theirs, target="0.5 s", note="the peer rounds to single precision"
    )


def _advised(spec: Any, evidence: pd.Series) -> pd.DataFrame:
    spec.evidence = evidence
    return spec.results.next


def _munin(ask: Callable[[Any, pd.Series], Any], findings: int, seed: int) -> Callable[[], float]:
    wb.example("bayes").results.table("summary")
    problems = [_problem("munin1", seed + n, 1, findings) for n in range(3)]
    spec = wb.BayesSpec(network={"example": "munin1"}, target=ALL_TARGETS["munin1"])
    cases = [_frame(network, case).iloc[0] for network, _, case in problems]
    return lambda: max(timed(partial(ask, spec, case), 1)[0] for case in cases)


def munin(seed: int) -> Iterator[Row]:
    # The fewer the findings, the more of the network is left to weigh for what to observe next.
    for ask, findings in ((_explained, 10), (_explained, 30), (_explained, 60), (_advised, 10)):
        run = apart(_munin, ask, findings, seed, cap=40)
        note = "stopped" if run.capped else "the slowest of three sets of findings, through the spec"
        what = f"munin1: {findings} findings" + ", what to observe next" * (ask is _advised)
        yield Row(what, run.value, target="2 GB", note=note, megabytes=run.megabytes)


def in_the_browser(seed: int) -> Iterator[Row]:
    from benchmarks.repaint import repaint_seconds
    from tests.browser import driver

    network, target, case = _problem("hepar2", seed, 1)
    strongest = case.variables[np.argmax(explain(network, target, case, None, Job()).impact[0])]
    name, states = network.names[strongest], network.states[strongest]
    with tempfile.TemporaryDirectory() as folder:
        path = spec_file("usual", seed, Path(folder))
        wb.load(path).clone(evidence=_frame(network, case).iloc[0]).save(path)
        with (
            driver.chromium() as browser,
            driver.serving(path) as address,
            driver.visiting(browser, address) as page,
        ):
            field = page.locator(".entry").get_by_label(name, exact=True)

            def change() -> None:
                field.press("ArrowDown" if field.input_value() == "seen 0" else "ArrowUp")

            def median(gestures: list[Callable[[], Any]], sources: list[str]) -> float:
                driver.data(page, sources[0])
                times = []
                for gesture in gestures:
                    page.wait_for_timeout(400)
                    times.append(repaint_seconds(page, gesture, sources))
                return statistics.median(times[1:])

            field.select_option(label=states[0])
            driver.press(page, "Show level 2: how")
            driver.press(page, "Show level 3: what moves each")
            driver.sees(page, " bits")
            page.evaluate(NAME_ADVICE)
            seconds = median([change] * 7, ["prediction", "impacts", "advice"])
            yield Row("hepar2 in Chromium: a changed finding, all three levels", seconds, target="0.2 s")
            driver.open_tab(page, "Network")
            yield Row(
                "hepar2 in Chromium: a changed finding, the graph",
                median([change] * 7, ["graph_bars"]),
                target="0.2 s",
            )
            driver.open_tab(page, "Cases")
            brushes = [
                partial(driver.drag, page, "spread", (0.02 + 0.1 * n, 20), (0.9, 20)) for n in range(7)
            ]
            seconds = median(brushes, ["spread_brushed", "impact_map_brushed"])
            yield Row("hepar2 in Chromium: a brush on 1,000 cases", seconds, target="100 ms")


def spec_file(size: str, seed: int, folder: Path) -> Path:
    network, _, findings = _problem("hepar2", seed, {"small": 50, "usual": 1_000, "large": 10_000}[size])
    _frame(network, findings).to_csv(folder / "cases.csv", index=False)
    common = {"target": "Cirrhosis", "state": "decompensate", "cases": folder / "cases.csv"}
    wb.BayesSpec(network=network, **common).save(folder / "bayes.toml")
    return folder / "bayes.toml"


PARTS = [against_pyagrum, through_the_spec, reading, munin, in_the_browser]
