"""The sections that every study has. Where there are sources, the left-out test leads each."""

from ..evaluation.models.registry import STUDY_CLASSIFIERS, classifier_title
from ..util.wording import abridged, count, with_article
from .feature_sections import (
    confounds_section,
    overview,
    rankings_section,
    sources_section,
    with_meanings,
)
from .figures import confusion_plot, interval_plot, spectrogram_plot
from .full_sections import full_sections
from .items import (
    ALL_ROWS,
    OPTIMISTIC_TEST,
    Cell,
    Clip,
    Item,
    Percent,
    Published,
    Results,
    Section,
    Setup,
    Table,
)
from .score_tables import (
    HEADLINE,
    by_class,
    class_table,
    confusion_table,
    group_table,
    headline,
    paired_cells,
    paired_columns,
    paired_note,
    selection_table,
    untested_of,
)
from .terms import headline_title, meanings_of, selection_title, terms_section
from .upgrade import StudyTest

_LONG_TABLE = 12  # rows
_MOST_SKIPPED = 200


def study_sections(results: Results) -> list[Section]:
    """From what `upgrade` gives. The figure that holds for new recordings comes first."""
    tests = results["tests"]
    sections = [
        overview(results),
        _warnings(results),
        _left_out(results, tests),
        rankings_section(results),
        sources_section(results),
        confounds_section(results),
        _classifiers(results, [test for test in tests if test.classifiers]),
        _feature_sets(results, [test for test in tests if test.feature_sets]),
        _confusion(results, [test for test in tests if "confusion" in test.overall]),
        _mistakes(results),
        *(full_sections(results) if results["full"] else []),
        terms_section(results),
        _data(results),
        _repeating(results),
    ]
    for item in (item for section in sections if section for item in section.exhibits):
        if item.setup and item.setup.is_random and results["left_out"]:
            item.setup = item.setup._replace(is_optimistic=True)
        if isinstance(item, Table):
            item.folded |= len(item.rows) - len(item.reference_rows) > _LONG_TABLE
    return [section for section in sections if section]


def _left_out(results: Results, tests: list[StudyTest]) -> Section | None:
    if not (left_out := results["left_out"]):
        return None
    group, models, (lead, random) = left_out["group"], left_out["models"], tests
    text = (
        f"Random folds put each {group} on both sides of a split, so a model can learn the {group} "
        f"as well as the class. They are {OPTIMISTIC_TEST}. Here every test is on "
        f"{with_article(group)} that training never saw, and these are the figures to report."
    )
    if results["settings"]["features"] == "timbre44":
        text += " The robust feature set is made to carry over better."
    rows = [
        [title, *headline(each["left_out"]), Percent(each["random"]["accuracy"])]
        for title, each in models.items()
    ]
    note = (
        "Balanced accuracy is the mean of the classes' own accuracies. The last column is from "
        f"{random.validation}, {OPTIMISTIC_TEST}. {untested_of(left_out)}".strip()
    )
    columns = ["Model", *HEADLINE, "Under random folds"]
    summary = Table("left_out", "Accuracy by model", columns, rows, note, setup=lead.setup())
    series = {
        test.setup(): {name: each[key] for name, each in models.items()}
        for key, test in (("left_out", lead), ("random", random))
    }
    plot = interval_plot("left_out", "Accuracy by model. Lines are 95% intervals.", series)
    section = Section("left-out", f"On {with_article(group)} left out", [text])
    section.items = [summary, plot, group_table(left_out)]
    return section.with_setup(lead.setup(headline_title(results)))


def _warnings(results: Results) -> Section | None:
    if not results["warnings"]:
        return None
    return Section("warnings", "Read with care", bullets=results["warnings"])


def _published_note(results: Results, test: StudyTest) -> str:
    note = f" {results['published']['note']}"
    if results["left_out"] and test.setup().is_random:
        note += " That study used random folds, so this comparison keeps them."
    return note


def _classifiers(results: Results, tests: list[StudyTest]) -> Section:
    names = [name for name in results["classifiers"]["all"] if name != "title"]
    items: list[Item] = []
    series = {}
    for test in tests:
        subsets, published = test.classifiers or {}, test is tests[-1] and results["published"]
        table = Table(
            f"{test.prefix}classifiers",
            "Accuracy by classifier",
            ["Features", *map(classifier_title, names)],
            [],
            "The best features are by information gain, ranked inside each fold.",
            setup=test.setup(),
        )
        for key, subset in subsets.items():
            table.rows.append([subset["title"], *(Percent(subset[x]["accuracy"]) for x in names)])
            if published:
                theirs = published["classifiers"][key]
                cells = [Published(theirs[x]) if x in STUDY_CLASSIFIERS else None for x in names]
                table.add_reference_row([f"{subset['title']}, published", *cells])
        if published:
            table.note += _published_note(results, test)
        items.append(table)
        series[test.setup()] = {classifier_title(name): subsets["all"][name] for name in names}
    caption = "Each classifier on all features, with 95% intervals."
    items.insert(1, interval_plot("classifiers", caption, series))
    return Section("classifiers", "Classifiers", [], items)


def _feature_sets(results: Results, tests: list[StudyTest]) -> Section:
    items: list[Item] = []
    for test in tests:
        sets, published = test.feature_sets or {}, test is tests[-1] and results["published"]
        classes, setup = list(sets["all"]["per_class"]), test.setup("k-NN")
        table = Table(
            f"{test.prefix}feature_sets",
            "Accuracy by feature set",
            ["Features", *classes, "Overall"],
            [],
            f"Selected is by {selection_title(results)}, and any best or top half by information "
            "gain, inside each fold.",
            setup=setup,
        )
        for key, each in sets.items():
            table.rows.append([each["title"], *by_class(each, classes), Percent(each["accuracy"])])
            if published and (theirs := published["feature_sets"].get(key)):
                cells = [Published(theirs[name.casefold()]) for name in [*classes, "overall"]]
                table.add_reference_row([f"{each['title']}, published", *cells])
        if published:
            table.note += _published_note(results, test)
        rows = [
            [each["title"], *headline(each)[:2], *paired_cells(each["against_all"])]
            for key, each in sets.items()
            if key != "all"
        ]
        name, any_test = f"{test.prefix}paired_tests", sets["all"]["against_all"]
        columns, note = (
            ["Features", *HEADLINE[:2], *paired_columns(any_test)],
            paired_note(any_test),
        )
        paired = Table(name, "Each set against all features", columns, rows, note, setup=setup)
        if results["left_out"] and setup.is_random:
            paired.folded = True
            paired.note += f" A gain here need not hold on a new {results['left_out']['group']}."
        items += [table, paired]
    note = "Each score steered the search, so it is no test. Do not report it."
    if shortlist := results["settings"]["search_shortlist"]:
        note += f" Searches looked at the best {shortlist} features by information gain."
    method, title = results["settings"]["select"], selection_title(results)
    picks = selection_table(results["selected"], method, f"Selected by {title}", note)
    items.append(with_meanings(picks, meanings_of(results)))
    return Section("feature-sets", "Feature sets", [], items).with_setup(ALL_ROWS)


def _confusion(results: Results, tests: list[StudyTest]) -> Section:
    plots: list[Item] = []
    tables: list[Item] = []
    for test in tests:
        name, setup = f"{test.prefix}confusion", test.setup(headline_title(results))
        plot = confusion_plot(name, test.overall["confusion"], setup)
        matrix = confusion_table(name, test.overall, setup)
        classes = class_table(f"{test.prefix}classes", "Each class", test.overall, setup)
        classes.folded = test is not tests[0]
        plots.append(plot)
        tables += [classes, matrix]
    return Section("confusion", "Confusions", [], plots + tables)


def _mistakes(results: Results) -> Section | None:
    mistakes, validation = results["mistakes"], results["mistakes_validation"]
    if not mistakes:
        return None
    rows: list[list[Cell]] = [
        [each[key] for key in ("name", "label", "predicted", "votes")] for each in mistakes
    ]
    columns = ["Example", "Label", "Taken for", "Classifiers"]
    items: list[Item] = [Table("mistakes", "Most agreed on", columns, rows)]
    for number, each in enumerate(mistakes, 1):
        if "spectrogram" in each:
            caption = f"{each['name']}: {each['label']}, taken for {each['predicted']}."
            plot = spectrogram_plot(f"mistake_{number}", caption, each["spectrogram"])
            items.append(Clip(plot, each.get("clip")))
    text = "When most classifiers give the same wrong answer, check the label before the features."
    if results["left_out"]:
        text += f" The left-out {results['left_out']['group']} may also be unlike all the others."
    setup = Setup(f"the vote of {count(mistakes[0]['classifiers'], 'classifier')}", validation)
    return Section("mistakes", "The worst mistakes", [text], items).with_setup(setup)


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
    def table(name: str, values: Results) -> Table:
        rows: list[list[Cell]] = [[k, _text(v)] for k, v in values.items() if v is not None]
        return Table(name, name.capitalize(), ["Name", "Value"], rows, folded=True)

    text = (
        "Scaling, discretising and selecting were fitted on training folds only. Intervals are "
        "Wilson's, widened when groups are left out, because a group's examples fail together."
    )
    items: list[Item] = [
        table("settings", results["stored_settings"]),
        table("versions", results["versions"]),
    ]
    if origin := results["provenance"]:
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
    return abridged(value, 20) if isinstance(value, list) else str(value)
