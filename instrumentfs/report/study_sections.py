"""The findings and the sections that every study has."""

from typing import Any

from ..common.wording import count, one, some
from ..models.registry import STUDY_CLASSIFIERS, classifier_title
from .feature_sections import (
    confounds_section,
    overview,
    rankings_section,
    shared_finding,
    sources_section,
    with_meanings,
)
from .feature_words import explained, meanings_of
from .figures.accuracy import interval_plot
from .figures.maps import confusion_plot
from .full_sections import full_sections
from .items import Cell, Item, Percent, Published, Section, Table
from .score_tables import (
    HEADLINE,
    PAIRED,
    PAIRED_NOTE,
    by_class,
    class_table,
    confusion_table,
    group_table,
    headline,
    paired_cells,
    selection_table,
)

_SIGNIFICANT = 0.05

Results = dict[str, Any]

_LONG_TABLE = 12  # rows
_MOST_SKIPPED = 200


def findings(results: dict[str, Any]) -> list[str]:
    """A few plain sentences. A feature comes with its meaning the first time that it is named."""
    meanings = meanings_of(results)
    best = [each["feature"] for each in results["rankings"]["ig"][:3] if each["score"] > 0]
    unsaid = {name: words for name, words in meanings.items() if name not in best}
    found = [
        _left_out_finding(results),
        _overall_finding(results),
        _best_finding(best, meanings),
        shared_finding(results, unsaid),
        _pitch_finding(results, best, unsaid),
        _full_finding(results) or _subset_finding(results),
        _confusion_finding(results),
    ]
    return [sentence for sentence in found if sentence]


def _headline_title(results: dict[str, Any]) -> str:
    """The classifier behind the headline figures."""
    settings = results["settings"]
    title = classifier_title(settings.get("classifier", "svm"))
    return f"tuned {title}" if settings.get("tune") else title


def _selection_title(results: dict[str, Any]) -> str:
    method = results["settings"].get("select", "sfs")
    return "forward search" if method == "sfs" else method


def _left_out_finding(results: dict[str, Any]) -> str:
    if not (left_out := results["left_out"]):
        return ""
    group, unseen = left_out["group"], left_out["unseen_classes"]
    meaning = "That is the best guide here to how it would do elsewhere."
    if unseen:
        meaning = f"With their only {group} left out, {some(unseen)} could not be learnt at all."
    return (
        f"On {one(group)} that it was not trained on, the {_headline_title(results)} gets the "
        f"{results['data']['target']} right {left_out['accuracy']:.1%} of the time "
        f"({left_out['balanced_accuracy']:.1%} with the classes weighted equally). {meaning}"
    )


def _overall_finding(results: dict[str, Any]) -> str:
    data, left_out = results["data"], results["left_out"]
    scores = left_out["random"] if left_out else results["overall"]
    commonest = max(data["classes"].values()) / data["n"]
    if left_out:
        setting = f"Under random folds, where each {left_out['group']} is on both sides, it"
    else:
        setting = (
            f"Under {results['validation']}, the {_headline_title(results)} on all "
            f"{len(data['features']):,} features"
        )
    low, high = scores["interval"]
    return (
        f"{setting} scores {scores['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}). "
        f"Always guessing the commonest class would score {commonest:.1%}."
    )


def _best_finding(best: list[str], meanings: dict[str, str]) -> str:
    if not best:
        return "By information gain, no feature on its own says anything about the class."
    listed = some(explained(name, meanings) for name in best)
    return f"On their own, these features say the most: {listed}."


def _pitch_finding(results: dict[str, Any], best: list[str], meanings: dict[str, str]) -> str:
    if not (dependence := results.get("pitch_dependence")) or not best:
        return ""
    if mostly := results["confounds"]["mostly_pitch"]:
        first = explained(mostly[0], meanings)
        if len(mostly) == 1:
            return f"One of the best features, {first}, mostly follows the pitch."
        return f"Of the best features, {first} and {len(mostly) - 1} more mostly follow the pitch."
    if "pitch" in map(str.casefold, [results["data"]["target"], *dependence]):
        return ""
    return "None of the best features mostly follows the pitch."


def _subset_finding(results: dict[str, Any]) -> str:
    selected, everything = results["feature_sets"]["selected"], results["feature_sets"]["all"]
    if left_out := results["left_out"]:
        models = left_out["models"]
        whole = models[f"k-NN, all {len(results['data']['features'])}"]["left_out"]
        return (
            f"With features chosen by {_selection_title(results)} "
            f"({len(results['selected'])} of {len(results['data']['features'])}), k-NN scores "
            f"{list(models.values())[-1]['left_out']['accuracy']:.1%} on a left-out "
            f"{left_out['group']}, against {whole['accuracy']:.1%} with all of them."
        )
    is_clear = selected["against_all"]["p_value"] < _SIGNIFICANT
    return (
        f"With {count(len(results['selected']), 'feature')} chosen by {_selection_title(results)}, "
        "k-NN scores "
        f"{selected['accuracy']:.1%} ({results['validation']}), against "
        f"{everything['accuracy']:.1%} with all {len(results['data']['features'])}: "
        + (
            "a difference that chance is unlikely to explain."
            if is_clear
            else "too close, or too few folds, to call."
        )
    )


def _confusion_finding(results: dict[str, Any]) -> str:
    confusion = (results["left_out"] or results["overall"])["confusion"]
    classes, counts = confusion["classes"], confusion["counts"]
    cells = [(n, i, j) for i, row in enumerate(counts) for j, n in enumerate(row) if i != j]
    most, true, predicted = max(cells)
    if not most:
        return ""
    setting = f" on a left-out {results['left_out']['group']}" if results["left_out"] else ""
    return (
        f"The commonest mistake{setting} is {classes[true]} taken for {classes[predicted]} "
        f"({most:,} of {sum(counts[true]):,})."
    )


def _full_finding(results: dict[str, Any]) -> str:
    if not results["full"]:
        return ""
    recommended = results["full"]["recommended"]
    against = ""
    if "all_features" in recommended:
        against = f", against {recommended['all_features']:.1%} with all features"
    return (
        f"The recommended subset has {count(len(recommended['features']), 'feature')}. Choosing "
        f"one that way in each fold scores {recommended['accuracy']:.1%} with k-NN "
        f"({recommended.get('validation', results['validation'])}){against}."
    )


def study_sections(results: Results) -> list[Section]:
    """In the order of the page: the figure that holds for new recordings comes first."""
    sections = [
        overview(results),
        _warnings(results),
        _left_out(results),
        rankings_section(results),
        sources_section(results),
        confounds_section(results),
        _classifiers(results),
        _feature_sets(results),
        _confusion(results),
        *(full_sections(results) if results["full"] else []),
        _data(results),
        _repeating(results),
    ]
    for table in (table for section in sections if section for table in section.tables):
        table.folded |= len(table.rows) - len(table.quiet_rows) > _LONG_TABLE
    return [section for section in sections if section]


def _left_out(results: Results) -> Section | None:
    if not (left_out := results["left_out"]):
        return None
    group, models = left_out["group"], left_out["models"]
    text = (
        f"Random folds put each {group} on both sides of a split, so a model can learn the {group} "
        f"as well as the class. Here every test is on {one(group)} that training never saw "
        f"({left_out['validation']})."
    )
    if results["settings"]["features"] == "timbre44":
        text += " The robust feature set is made to carry over better."
    rows = [
        [title, *headline(each["left_out"]), Percent(each["random"]["accuracy"])]
        for title, each in models.items()
    ]
    note = "Balanced accuracy is the mean of the classes' own accuracies."
    summary = Table(
        "left_out",
        f"Accuracy with {left_out['validation']}",
        ["Model", *HEADLINE, "Under random folds"],
        rows,
        note,
    )
    series = {
        title: {name: each[key] for name, each in models.items()}
        for key, title in (("left_out", f"{group} left out"), ("random", "random folds"))
    }
    plot = interval_plot("left_out", "Lines are 95% intervals.", series)
    by_group = group_table(left_out)
    by_group.note = f"{_headline_title(results)} on all features."
    caption = f"The answers on a left-out {group}. Colour is the share of the row."
    confusion = confusion_plot("left_out_confusion", caption, left_out["confusion"])
    matrix = confusion_table("left_out_confusion", "Confusion matrix", left_out)
    items: list[Item] = [summary, plot, by_group, confusion, matrix]
    return Section("left-out", f"On {one(group)} left out", [text], items)


def _warnings(results: Results) -> Section | None:
    if not results["warnings"]:
        return None
    return Section("warnings", "Read with care", bullets=results["warnings"])


def _classifiers(results: Results) -> Section:
    subsets, published = results["classifiers"], results["published"]
    names = [name for name in subsets["all"] if name != "title"]
    table = Table(
        "classifiers",
        f"Accuracy by classifier: {results['validation']}",
        ["Features", *(classifier_title(name) for name in names)],
        [],
        "The best features are by information gain, ranked inside each fold.",
    )
    for key, subset in subsets.items():
        table.rows.append([subset["title"], *(Percent(subset[name]["accuracy"]) for name in names)])
        if published:
            theirs = published["classifiers"][key]
            cells = [
                Published(theirs[name]) if name in STUDY_CLASSIFIERS else None for name in names
            ]
            table.add_quiet_row([f"{subset['title']}, published", *cells])
    if published:
        table.note += f" {published['note']}"
    series = {"all": {classifier_title(name): subsets["all"][name] for name in names}}
    plot = interval_plot("classifiers", "On all features, with 95% intervals.", series)
    return Section("classifiers", "Classifiers", [], [table, plot])


def _feature_sets(results: Results) -> Section:
    sets, published = results["feature_sets"], results["published"]
    classes = list(sets["all"]["per_class"])
    table = Table(
        "feature_sets",
        f"Accuracy of k-NN by feature set: {results['validation']}",
        ["Features", *classes, "Overall"],
        [],
        f"Selected is by {_selection_title(results)}, and any best or top half by information "
        "gain, inside each fold.",
    )
    for key, each in sets.items():
        table.rows.append([each["title"], *by_class(each, classes), Percent(each["accuracy"])])
        if published and (theirs := published["feature_sets"].get(key)):
            cells = [Published(theirs[name.casefold()]) for name in [*classes, "overall"]]
            table.add_quiet_row([f"{each['title']}, published", *cells])
    if published:
        table.note += f" {published['note']}"
    rows = [
        [each["title"], *headline(each)[:2], *paired_cells(each["against_all"])]
        for key, each in sets.items()
        if key != "all"
    ]
    columns = ["Features", *HEADLINE[:2], *PAIRED]
    tests = Table("paired_tests", "Each set against all features", columns, rows, PAIRED_NOTE)
    note = "Each score steered the search, so it flatters; the tables above hold the fair figure."
    if shortlist := results["settings"]["search_shortlist"]:
        note += f" Searches looked at the best {shortlist} features by information gain."
    picks = selection_table(
        results["selected"], f"Selected by {_selection_title(results)} on all of the data", note
    )
    return Section(
        "feature-sets",
        "Feature sets",
        [],
        [table, tests, with_meanings(picks, meanings_of(results))],
    )


def _confusion(results: Results) -> Section:
    scores = results["overall"]
    how = f"{_headline_title(results)} on all features: {results['validation']}"
    plot = confusion_plot(
        "confusion", f"{how}. Colour is the share of the row.", scores["confusion"]
    )
    matrix = confusion_table("confusion", "Confusion matrix", scores)
    return Section(
        "confusion", "Confusions", [], [plot, class_table("classes", how, scores), matrix]
    )


def _data(results: Results) -> Section:
    data = results["data"]
    rows: list[list[Cell]] = [[name, size] for name, size in data["classes"].items()]
    text = [each for each in (data["labels"], data["credit"]) if each]
    section = Section(
        "data", "The data", text, [Table("data", "Classes", [data["target"], "Examples"], rows)]
    )
    if skipped := data["skipped"]:
        rows = [[each["path"], each["reason"]] for each in skipped[:_MOST_SKIPPED]]
        note = "results.json lists them all." if len(skipped) > _MOST_SKIPPED else ""
        title = f"{count(len(skipped), 'file')} skipped"
        section.items.append(Table("skipped", title, ["File", "Reason"], rows, note))
    return section


def _repeating(results: Results) -> Section:
    def table(name: str) -> Table:
        rows: list[list[Cell]] = [[k, _text(v)] for k, v in results[name].items() if v is not None]
        return Table(name, name.capitalize(), ["Name", "Value"], rows, folded=True)

    text = (
        "Scaling, discretising and selecting were fitted on training folds only. Intervals are "
        "Wilson's, widened when groups are left out, because a group's examples fail together."
    )
    items: list[Item] = [table("settings"), table("versions")]
    if origin := results.get("provenance"):
        rows: list[list[Cell]] = [
            ["Command", origin["command"]],
            ["Seed", str(origin["seed"])],
            ["SHA-256 of the data", origin["data_sha256"]],
        ]
        items.insert(0, Table("provenance", "Provenance", ["Name", "Value"], rows))
    return Section("repeating", "To repeat this run", [text], items)


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_text(each)}" for key, each in value.items())
    return some(value, 20) if isinstance(value, list) else str(value)
