"""A comparison's findings, page and methods."""

from collections.abc import Iterable, Iterator

from ..evaluation.models.registry import classifier_title
from ..evaluation.scores import SIGNIFICANT
from ..features.catalogue import FEATURE_SETS
from ..features.definitions import GROUP_MEANINGS
from ..features.embeddings.naming import Embedding, set_name, split_names
from ..util.wording import abridged, count
from .figures import difference_plot, interval_plot
from .items import Page, PValue, Results, Section, Setup, Table, show
from .meanings import design_note
from .methods import MethodsOfTest, escaped
from .record_sections import FITTED_IN_FOLDS, data_section, repeating_section, warnings_section
from .score_tables import (
    MOST_CLASS_COLUMNS,
    Scores,
    by_class,
    headline,
    headline_columns,
    in_words,
    main_score,
    method_title,
    paired_cells,
    paired_columns,
    paired_note,
    untested_of,
)


def comparison_page(result: Results) -> Page:
    sets, setup, data = result["sets"], Setup.of(result), result["data"]
    measure = headline_columns(next(iter(sets.values())))[0]
    caption = (
        f"{measure} for {result['target']} from each feature set. A mark is the score over all "
        "tested examples, and its line the 95% interval."
    )
    meanings = [f"{name} {text}" for name, text in _contents(result).items()]
    sections = [
        Section("overview", "", items=[interval_plot("sets", caption, {setup: sets})]),
        warnings_section(result),
        Section("sets", "The sets", items=[_sets_table(result)], bullets=meanings).with_setup(
            setup
        ),
        _tests_section(result).with_setup(setup) if result["paired_tests"] else None,
        data_section(result),
        repeating_section(result, result["settings"], FITTED_IN_FOLDS),
    ]
    return Page(
        f"Which feature set tells the {result['target']} best?",
        f"{count(data['n'], 'note' if data['is_audio'] else 'row')} · {count(len(sets), 'set')}",
        [each for each in _findings(result) if each],
        [section for section in sections if section],
        {},
    )


def _findings(result: Results) -> Iterator[str]:
    yield _verdict(result)
    for test in result["paired_tests"]:
        name, first, gap, p = (test[key] for key in ("set", "against", "difference", "p_adjusted"))
        size = (
            f"{abs(gap):.3f}"
            if result["task"] != "classification"
            else f"{100 * abs(gap):.1f} points"
        )
        verdict = "more than" if p < SIGNIFICANT else "no more than"
        yield (
            f"{name} has the same columns as {first}."
            if test["same_columns"]
            else f"{name} is {size} {'below' if gap < 0 else 'above'} {first}, which is {verdict} "
            f"chance would explain (Holm's p is {show(PValue(p))})."
        )
    if Setup.of(result).is_random:
        yield "Random folds flatter every set if rows share a player, a room or a source."
    yield untested_of(result)


def _verdict(result: Results) -> str:
    """A set is called the best only if it has been tested against every other, and has won."""
    sets, setup, tests = result["sets"], Setup.of(result), result["paired_tests"]
    first, best = next(iter(sets)), max(sets, key=lambda name: main_score(sets[name]))
    setting, score = f"Under {setup.split}, the {setup.classifier}", in_words(sets[best])
    clear = {x["set"]: x["difference"] for x in tests if x["p_adjusted"] < SIGNIFICANT}
    if not tests:
        return f"{setting} scores {score} on {best}."
    if len(clear) == len(tests) and (best == first or len(tests) == 1):
        return f"{setting} does best on {best}, with {score}."
    if better := [name for name, difference in clear.items() if difference > 0]:
        return (
            f"{setting} does better on {abridged(better)} than on {first}. The highest score is "
            f"{score}, on {best}, but each set was tested only against {first}."
        )
    verdict = f"is clearly better than {first}" if clear else f"clearly differs from {first}"
    scores = abridged(f"{in_words(each)} on {name}" for name, each in sets.items())
    return f"No set {verdict}. {setting} scores {scores}."


def _contents(result: Results) -> dict[str, str]:
    """What each set is, in sentences that follow its name."""
    contents = {}
    for name, each in result["sets"].items():
        size = count(len(each["features"]), "feature")
        text = f"has {size}"
        if "select" in each:
            text = f"is selected from {size} inside each fold ({method_title(each['select'])})"
        text += "." if each["members"] == [name] else f": {abridged(each['members'], 20)}."
        parts = dict.fromkeys(x for member in each["members"] for x in split_names(member))
        contents[name] = " ".join([text, *filter(None, (_meaning(x, result) for x in parts))])
    return contents


def _meaning(member: str, result: Results) -> str:
    """What a set or a group is that a member names. `all` names every set of the table."""
    key, made = set_name(member), (result["settings"]["features"] or "").split("+")
    if member.casefold() == "all":
        return " ".join(filter(None, (_meaning(name, result) for name in made if name != "all")))
    if key in result["embeddings"]:
        model = Embedding.recorded(result["embeddings"][key])
        return f"The set {key} is {model.summary}, at revision {model.revision}."
    if (key := key.casefold()) in FEATURE_SETS:
        summary = FEATURE_SETS[key].summary.replace("the study's", "Deng and others'")
        return f"The set {key} holds {summary}. {design_note(key)}".strip()
    return GROUP_MEANINGS.get(key, "") if result["data"]["is_audio"] else ""


def _sets_table(result: Results) -> Table:
    first = next(iter(result["sets"].values()))
    classes = list(first.get("per_class", ()))
    classes = classes if len(classes) <= MOST_CLASS_COLUMNS else []
    rows = [
        [name, _n_features(each, result["folds"]), *headline(each), *by_class(each, classes)]
        for name, each in result["sets"].items()
    ]
    title = (
        f"{result['target']} by {classifier_title(result['classifier'])}: {result['validation']}"
    )
    columns = ["Set", "Features", *headline_columns(first), *classes]
    return Table("sets", title, columns, rows, untested_of(result))


def _n_features(scores: Scores, n_folds: int) -> int:
    """A set's size or, if it was selected in each fold, its mean size."""
    if "times_selected" not in scores:
        return len(scores["features"])
    return round(sum(scores["times_selected"].values()) / n_folds)


def _tests_section(result: Results) -> Section:
    tests, measured = result["paired_tests"], result["task"] != "classification"
    measure = headline_columns(next(iter(result["sets"].values())))[0]
    rows = [[each["set"], *paired_cells(each, measured)] for each in tests]
    title, columns = f"Against {tests[0]['against']}", ["Set", *paired_columns(tests[0])]
    table = Table("paired_tests", title, columns, rows, paired_note(tests[0], measure))
    return Section("tests", "The paired tests", items=[table, difference_plot(tests, measure)])


class ComparisonMethods(MethodsOfTest):
    kind = "comparison"

    def sections(self) -> dict[str, Iterable[str]]:
        return {
            "Data": self._data(self.results["group"], self.results["group_sizes"]),
            "Features": self._features(),
            "The sets": self._sets(),
            "Regressor" if self.is_measured else "Classifier": self._classifiers(
                [self.results["classifier"]]
            ),
            "Validation": self._validation(),
        }

    def _sets(self) -> Iterator[str]:
        for name, each in self.results["sets"].items():
            size = count(len(each["features"]), "feature")
            if "select" in each:
                size = (
                    f"{_n_features(each, self.results['folds']):,} of {size}, selected on each "
                    f"fold's training rows by {self._method(each['select'])}"
                )
            members = abridged(map(escaped, each["members"]), 20)
            given = "" if each["members"] == [name] else f" ({members})"
            yield f"- {escaped(name)}{given}: {size}.\n"

    def _validation(self) -> Iterator[str]:
        validation = self.results["validation"]
        yield self._split(validation)
        yield from self._scores(self.results["group"])
        if tests := self.results["paired_tests"]:
            yield self._paired_tests(validation)
            yield f"Each set was tested against {escaped(tests[0]['against'])}."
