"""Feature sets side by side: which columns each names, and their scores on the same folds."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from ..data.columns import find_columns
from ..data.dataset import Dataset
from ..errors import InputError, warn
from ..features.catalogue import DEFAULT_SET, Features, chosen_sets, is_set_name
from ..features.embeddings.naming import set_name, split_names
from ..selection.registry import METHODS, parse_size
from ..util.lists import as_list
from ..util.wording import abridged
from .experiments import feature_groups, method_of, paired, times_selected
from .models.registry import Classifier
from .recipes import Recipe, Selection
from .scores import add_holm
from .validation import Validator

_GROUP_SPELLINGS = {"mpeg-7": "mpeg7", "ipem": "perception", "perceptual": "perception"}


class Member(NamedTuple):
    """One item of a set. Unless its whole `text` is a column's name, it stands for its `parts`."""

    text: str
    parts: dict[str, Selection | None]  # each name, and the selection that it asks for, if any


class AskedSets(NamedTuple):
    """The sets that the user asked for, before any data is read."""

    sets: dict[str, list[Member]]
    features: list[Any]  # what to extract from audio for them
    names_a_set: bool  # of features, or a function

    @property
    def names(self) -> list[str]:
        """All that may be a column's name."""
        members = [each for members in self.sets.values() for each in members]
        return [name for each in members for name in (each.text, *each.parts)]


def parse_sets(sets: Any, features: Features | None, default: str = DEFAULT_SET) -> AskedSets:
    """Read the `sets` of `compare`: a dict of members by name, or a list of one for each set."""
    pairs = sets.items() if isinstance(sets, Mapping) else [(None, [x]) for x in as_list(sets)]
    given = [(name, as_list(items)) for name, items in pairs]
    items = [each for _, items in given for each in items]
    parsed = {each: _member(each) for each in items if isinstance(each, str)}
    named: list[Any] = []  # all but the selections
    for each in items:
        if isinstance(each, str):
            named += [part for part, selection in parsed[each].parts.items() if not selection]
        else:
            named.append(each)
    whole = [each for each in named if callable(each) or is_set_name(str(each))]
    if features is None:
        features = [] if whole and len(whole) == len(named) else default
    wanted = [*as_list(features), *whole]
    function_names = {id(x.own_function): x.name for x in chosen_sets(wanted) if x.is_own}
    members = {}
    for name, items in given:
        texts = [function_names.get(id(each), str(each)) for each in items]
        members[texts[0] if name is None else name] = [parsed.get(x) or _member(x) for x in texts]
    return AskedSets(members, wanted, bool(whole))


def compare_sets(
    validator: Validator, sets: Mapping[str, list[Member]], classifier: Classifier, tune: bool
) -> dict[str, Any]:
    """Each set's scores, and a paired test of each later set against the first."""
    if not sets:
        raise InputError("give at least one feature set to compare")
    data = validator.data
    recipes = {name: _recipe(data, each, classifier, tune) for name, each in sets.items()}
    equal = _equal_sets(data, recipes)
    for one, other in equal:
        warn(f"the sets {one!r} and {other!r} have the same columns, so they cannot differ")
    validator.run(recipes.values())
    first, *others = recipes
    tests: list[dict[str, Any]] = [
        {"set": name, "against": first, "same_columns": (first, name) in equal}
        | paired(validator, recipes[name], recipes[first])
        for name in others
    ]
    add_holm(tests)
    return {
        **method_of(validator, classifier),
        "sets": {
            name: {"members": [x.text for x in sets[name]], "features": list(recipe.columns or ())}
            | validator.scores(recipe)
            | times_selected(validator, recipe)
            for name, recipe in recipes.items()
        },
        "group_sizes": dict(sorted(Counter(data.groups if validator.split.group else ()).items())),
        "embeddings": made.record().get("embeddings", {}) if (made := data.used_spec) else {},
        "paired_tests": tests,
    }


def _member(text: str) -> Member:
    return Member(text, {part: _selection_in(part) for part in split_names(text) if part})


def _selection_in(member: str) -> Selection | None:
    """The selection that a name such as `jmi:10` asks for, if it is one."""
    method, colon, size = member.casefold().partition(":")
    if not colon or method.strip() not in METHODS:
        return None
    return Selection(method.strip(), parse_size(size.strip(), f"the size in {member}"))


def _recipe(data: Dataset, members: list[Member], classifier: Classifier, tune: bool) -> Recipe:
    """A selection among the members picks from the others or, if it is alone, from all features."""
    known, parts = set(data.names), dict[str, Selection | None]()
    for each in members:
        parts |= {each.text: None} if each.text in known else each.parts
    selections = {name: x for name, x in parts.items() if x and name not in known}
    if len(selections) > 1:
        raise InputError(f"a set takes one selection, not {abridged(selections)}")
    others = [name for name in parts if name not in selections]
    columns = _columns(data, ["all"] if selections and not others else others)
    return Recipe(classifier, columns, next(iter(selections.values()), None), tune=tune)


def _columns(data: Dataset, names: list[str]) -> tuple[str, ...]:
    """The features meant by the names of features, groups and sets, by wildcards, and by `all`."""
    groups = {"all": tuple(data.names), **feature_groups(data.names), **data.feature_sets}
    groups = {key.casefold(): columns for key, columns in groups.items()}
    known, found = dict.fromkeys(data.names), list[str]()
    for name in names:
        group = _GROUP_SPELLINGS.get(name.casefold(), set_name(name).casefold())
        if group in groups and (name not in known or name in data.feature_sets):
            found += groups[group]
            continue
        try:
            found += find_columns(known, [name])
        except InputError as error:
            if not is_set_name(name):
                raise InputError(f"{error} (the groups are {', '.join(groups)})") from error
            held = ", ".join(data.feature_sets) or "no set"
            raise InputError(
                f"the table holds no {set_name(name)} features; extract them too (it holds {held})"
            ) from None
    if not found:
        raise InputError("a feature set is empty")
    return tuple(dict.fromkeys(found))


def _equal_sets(data: Dataset, recipes: Mapping[str, Recipe]) -> list[tuple[str, str]]:
    """Columns are known by their values, since a set may come twice under other names."""
    numbers = dict.fromkeys(data.features.select_dtypes("number"), "float32")
    contents = {
        name: pd.util.hash_pandas_object(column).sum()
        for name, column in data.features.astype(numbers).items()
    }
    held = {
        name: ({contents[x] for x in each.columns or ()}, each.selection)
        for name, each in recipes.items()
    }
    return [(one, other) for one, other in combinations(held, 2) if held[one] == held[other]]
