"""An analysis that only records what runs, and can be held up at will."""

import threading
from collections import defaultdict

import pandas as pd

from whyboard.dashboards.common.board import Board
from whyboard.dashboards.common.text import Text
from whyboard.dashboards.common.view import View
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.settings import Filter, Integer, Pairs
from whyboard.specs.sources.table_options import TableInput
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline

pipeline = Pipeline("toy")
ran = []
entered = defaultdict(threading.Event)
gates = {}


@pipeline.stage
def total(data):
    ran.append("total")
    return 0 if data is None else read_table(data).numbers("x").sum()


@pipeline.stage
def scaled(total, scale, job):
    ran.append("scaled")
    entered[scale].set()
    while scale in gates and not gates[scale].wait(0.005):
        # A negative scale stands for an engine that is deaf to cancellation.
        if scale > 0:
            job.check()
    if scale == 13:
        raise WhyboardError("13 is unlucky.")
    return total + scale


def square(item):
    ran.append(f"square {item}")
    return item**2


@pipeline.stage(itemwise=("shift",))
def squares(shift, scale, each):
    return each(square, [shift, shift + 1], label="Squaring")


@pipeline.table("answer")
def answer(scaled, shift):
    ran.append("answer")
    return pd.DataFrame({"value": [scaled + shift]})


@pipeline.stage
def headline(answer):
    return f"It is {answer.value[0]:g}."


class ToySpec(Spec):
    kind = "hawkes"  # for the title of its board
    pipeline = pipeline
    data = TableInput(label="Data", doc="")
    scale = Integer(1, bounds=(-99, 1000), browser_max=100, label="Scale", doc="")
    shift = Integer(0, label="Shift", doc="")
    links = Pairs(label="Links", doc="")
    where = Filter(label="Where", doc="")


class AnswerView(View):
    title = "Answer"
    needs = ("answer",)

    def build(self):
        self.drawn = []
        return [Text()]

    def draw(self):
        self.drawn.append(self.results.answer.value[0])


class ToyBoard(Board):
    view_classes = {"answer": AnswerView}
    pages = {"Answer": [["answer"]]}
