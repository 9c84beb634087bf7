"""How a study is run, and which subsets of the features it tries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from ...data.dataset import Dataset
from ..curves import affordable
from ..experiments import feature_groups
from ..models.registry import (
    DEFAULT_CLASSIFIER,
    FULL_STUDY_CLASSIFIERS,
    REGRESSORS,
    STUDY_CLASSIFIERS,
    STUDY_REGRESSORS,
    Classifier,
    classifier_name,
)
from ..recipes import MethodLike, Recipe, Selection, Size
from ..selecting import chooses_size, is_selector

_GROUP_TITLES = {"mfcc": "MFCC", "mpeg7": "MPEG-7", "perception": "Perception"}
_BEST_SIZES = (20, 10, 5)
_SELECTED, _OF = 17, 44  # the published study selects 17 of its 44 features


@dataclass(frozen=True)
class StudySettings:
    """`audio` puts clips beside the mistakes.

    The first of `classifiers` gives the headline figures, and any others join the study's own.
    `select` and `k` take the place of forward search and its 17 features.
    """

    folds: int = 10
    seed: int = 0
    full: bool = False
    audio: bool = True
    discretize: str | None = None
    classifiers: tuple[Classifier, ...] = (DEFAULT_CLASSIFIER,)
    tune: bool = False
    select: MethodLike = None
    k: Size = None
    command: str = ""

    @property
    def headline(self) -> Recipe:
        return Recipe(self.classifiers[0], tune=self.tune)

    def recipes(self, data: Dataset, full: bool = False) -> dict[str, Recipe]:
        """Every classifier or regressor on all features, by name."""
        usual: Sequence[str] = FULL_STUDY_CLASSIFIERS if full else STUDY_CLASSIFIERS
        if data.is_regression:
            usual = list(REGRESSORS) if full else STUDY_REGRESSORS
        recipes = {name: Recipe(name) for name in usual}
        return recipes | {classifier_name(c): Recipe(c, tune=self.tune) for c in self.classifiers}

    def selection(self, data: Dataset) -> Selection:
        """By default, forward search for 17 features, or for the same share of fewer than 44.

        That search is quick only with classes, so a measured target has JMI.
        """
        n_columns, usual = len(data.names), "jmi" if data.is_regression else "sfs"
        size: Size = max(1, min(_SELECTED, round(n_columns * _SELECTED / _OF)))
        method = usual if self.select is None else self.select
        if self.k is not None or is_selector(method) or chooses_size(method):
            size = self.k
        selection = affordable(method, size, n_columns)
        return selection if is_selector(method) else replace(selection, discretize=self.discretize)


class Subset(NamedTuple):
    """A recipe with k-NN, under the title that the report gives it."""

    title: str
    recipe: Recipe

    def by(self, other: Recipe) -> Recipe:
        return replace(self.recipe, classifier=other.classifier, tune=other.tune)


def gain_ranking(data: Dataset, discretize: str | None) -> Selection:
    return Selection("ig", len(data.names), discretize=discretize, drops_zeros=True)


def best_subsets(data: Dataset, discretize: str | None = None) -> dict[str, Subset]:
    """All of the features, and the best 20, 10 and 5, or fewer if the rest carry nothing."""
    names, ranking = data.names, gain_ranking(data, discretize)
    subsets = {"all": Subset(f"All {len(names)}", Recipe("knn"))}
    for size in _BEST_SIZES:
        if size < len(names):
            recipe = Recipe("knn", selection=ranking, first=size)
            subsets[f"best{size}"] = Subset(f"Best {size}", recipe)
    return subsets


def feature_sets(data: Dataset, settings: StudySettings) -> dict[str, Subset]:
    """The groups, their pairs and top halves, the best 20, and a searched subset.

    The groups are the table's feature sets if it has several, and otherwise the catalogue's.
    """
    names, discretize, groups = data.names, settings.discretize, data.feature_sets
    titles = {name: name for name in groups}
    if len(groups) < 2:
        groups, titles = dict(sorted(feature_groups(names).items())), _GROUP_TITLES
    subsets = {}
    if len(groups) > 1:
        pairs = list(combinations(groups, 2)) if len(groups) == 3 else []
        for keys in [*((key,) for key in groups), *pairs]:
            columns = tuple(name for key in keys for name in groups[key])
            title = " + ".join(titles.get(key, key.replace("_", " ").capitalize()) for key in keys)
            subsets["+".join(keys)] = Subset(f"{title} ({len(columns)})", Recipe("knn", columns))
        quotas = tuple((members, max(1, len(members) // 2)) for members in groups.values())
        ranking = gain_ranking(data, discretize)
        title = f"Top half of each group ({sum(size for _, size in quotas)})"
        subsets["top_half"] = Subset(title, Recipe("knn", selection=ranking, quotas=quotas))
    best = best_subsets(data, discretize)
    subsets |= dict(list(best.items())[1:2])
    selection = settings.selection(data)
    size = selection.n_features
    title = f"Selected {size}" if isinstance(size, int) else "Selected"
    subsets["selected"] = Subset(title, Recipe("knn", selection=selection))
    return subsets | {"all": best["all"]}
