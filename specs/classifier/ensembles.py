"""The trees of scikit-learn, XGBoost and LightGBM in one form."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from whyboard.engines.classifier.trees import NODE, Trees

Tree = tuple[np.ndarray, Mapping[Any, Any]]  # its nodes, and the flags of its splits by category


def joined(trees: Iterable[Tree]) -> Trees:
    parts, roots, count = [], [], 0
    members: list[bool] = []
    for nodes, splits in trees:
        nodes["left"] += count
        nodes["right"] += count
        for at, flags in splits.items():
            nodes["first_member"][at], nodes["categories"][at] = len(members), len(flags)
            members.extend(flags)
        parts.append(nodes)
        roots.append(count)
        count += len(nodes)
    return Trees(np.concatenate(parts, dtype=NODE), np.array(roots), np.array(members, bool))


def _nodes(leaf: Any, column: Any, cut: Any, value: Any, **others: Any) -> np.ndarray:
    nodes = np.zeros(len(leaf), NODE)
    nodes["column"], nodes["number"] = np.where(leaf, -1, column), np.where(leaf, value, cut)
    for name, field in others.items():
        nodes[name] = field
    return nodes


def _flags(categories: Sequence[int]) -> list[bool]:
    return (np.bincount(np.asarray(categories, int), minlength=1) > 0).tolist()


def classic_tree(tree: Any, value: np.ndarray) -> Tree:
    links = {
        "left": tree.children_left,
        "right": tree.children_right,
        "missing_left": tree.missing_go_to_left,
    }
    return _nodes(tree.children_left < 0, tree.feature, tree.threshold, value, **links), {}


def histogram_tree(predictor: Any) -> Tree:
    old = predictor.nodes
    links = {"left": old["left"], "right": old["right"], "missing_left": old["missing_go_to_left"]}
    sets = np.unpackbits(predictor.raw_left_cat_bitsets.view(np.uint8), axis=1, bitorder="little")
    splits = {
        at: sets[old["bitset_idx"][at]] for at in np.flatnonzero(old["is_categorical"] > old["is_leaf"])
    }
    return _nodes(old["is_leaf"] > 0, old["feature_idx"], old["num_threshold"], old["value"], **links), splits


def xgboost_tree(tree: Mapping[str, Any]) -> Tree:
    """XGBoost sends smaller numbers left, in single precision, and its listed categories right."""
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    number, swap = np.array(tree["split_conditions"], np.float32), np.array(tree["split_type"]) == 1
    links = {"left": np.where(swap, right, left), "right": np.where(swap, left, right)}
    links["missing_left"] = np.array(tree["default_left"], bool) ^ swap
    listed = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"])
    splits = {at: _flags(tree["categories"][start : start + size]) for at, start, size in listed}
    cut = np.nextafter(number, np.float32(-np.inf))
    return _nodes(left < 0, tree["split_indices"], cut, number, **links), splits


def lightgbm_tree(root: Mapping[str, Any]) -> Tree:
    queue, rows, splits = [root], [], {}
    for at, node in enumerate(queue):
        if "leaf_value" in node:
            rows.append((-1, 0, 0, 0, 0, False, False, node["leaf_value"]))
            continue
        if node["decision_type"] == "==":
            splits[at] = _flags([int(code) for code in str(node["threshold"]).split("||")])
            cut, missing_left = 0.0, False
        else:
            cut = node["threshold"]
            missing_left = cut >= 0 if node["missing_type"] == "None" else node["default_left"]
        zero_missing = node["missing_type"] == "Zero" and at not in splits
        rows.append(
            (node["split_feature"], len(queue), len(queue) + 1, 0, 0, missing_left, zero_missing, cut)
        )
        queue += [node["left_child"], node["right_child"]]
    return np.array(rows, NODE), splits
