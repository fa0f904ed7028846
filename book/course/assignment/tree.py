"""Part 1: a student's own tree of three splits, and its answers."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fi_teach import gini

FEATURES = ["weight", "length"]
# The children of nodes 1 to 3. The other nodes are leaves.
SHAPES = [
    {1: (2, 3), 2: (4, 5), 3: (6, 7)},
    {1: (2, 7), 2: (3, 6), 3: (4, 5)},
    {1: (4, 2), 2: (3, 7), 3: (5, 6)},
]


@dataclass
class Tree:
    children: dict[int, tuple[int, int]]
    features: dict[int, str]
    leaves: dict[int, np.ndarray]

    def counts(self, node: int) -> np.ndarray:
        """The apples and the bananas that reach a node."""
        if node in self.leaves:
            return self.leaves[node]
        left, right = self.children[node]
        return self.counts(left) + self.counts(right)

    def gini(self, node: int) -> Fraction:
        return gini(self.counts(node).tolist())

    def share(self, node: int) -> Fraction:
        return Fraction(int(self.counts(node).sum()), int(self.counts(1).sum()))

    def importance(self, node: int) -> Fraction:
        after = sum(self.share(n) * self.gini(n) for n in self.children[node])
        return self.share(node) * self.gini(node) - after

    def answers(self) -> dict[str, float]:
        answers, total = {}, sum(map(self.importance, self.children))
        for node in self.children:
            answers[f"gini_{node}"] = self.gini(node)
            answers[f"importance_{node}"] = self.importance(node)
        for name in FEATURES:
            nodes = [node for node, used in self.features.items() if used == name]
            answers[f"mdi_{name}"] = sum(map(self.importance, nodes)) / total
        return {name: float(value) for name, value in answers.items()}

    def drawing(self, node: int = 1, indent: str = "") -> str:
        apples, bananas = self.counts(node)
        if node in self.leaves:
            return f"leaf [{apples}, {bananas}]"
        left, right = self.children[node]
        return (
            f"node {node} [{apples}, {bananas}] splits on {self.features[node]}\n"
            f"{indent}├── {self.drawing(left, indent + '│   ')}\n"
            f"{indent}└── {self.drawing(right, indent + '    ')}"
        )


def is_telling(tree: Tree) -> bool:
    """Whether a guess of a half, or a usual slip, lands well away from the answer."""
    for node, (left, right) in tree.children.items():
        unweighted = tree.gini(node) - (tree.gini(left) + tree.gini(right)) / 2
        slip = tree.share(node) * unweighted - tree.importance(node)
        if tree.importance(node) < 0.03 or tree.gini(node) > 0.49 or abs(slip) < 0.005:
            return False
    return (
        tree.share(2) < 0.85
        and tree.share(3) < 0.85
        and sum(map(tree.importance, tree.children)) > 0.2
        and abs(tree.answers()["mdi_weight"] - 0.5) > 0.03
    )


def draw(random: np.random.Generator) -> Tree:
    """Draws trees until one is telling."""
    while True:
        once, twice = random.permutation(FEATURES).tolist()
        features = random.permutation([once, twice, twice]).tolist()
        # As in a grown tree, one class has most of each leaf.
        counts = [random.integers(5, 25, size=4), random.integers(0, 4, size=4)]
        leaves = random.permuted(np.column_stack(counts), axis=1)
        tree = Tree(
            SHAPES[random.integers(len(SHAPES))],
            dict(enumerate(features, start=1)),
            dict(enumerate(leaves, start=4)),
        )
        if is_telling(tree):
            return tree
