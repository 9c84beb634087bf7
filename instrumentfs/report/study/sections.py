"""The study's page, and its sections on scores. With sources, the left-out test leads."""

from ...evaluation.models.registry import STUDY_CLASSIFIERS, classifier_title
from ...util.wording import count, with_article
from ..figures import interval_plot
from ..items import ALL_ROWS, OPTIMISTIC_TEST, Item, Page, Published, Results, Section, Table
from ..meanings import meanings_of, with_meanings
from ..record_sections import FITTED_IN_FOLDS, data_section, repeating_section, warnings_section
from ..score_tables import (
    by_class,
    group_table,
    headline,
    headline_columns,
    main_score,
    paired_cells,
    paired_columns,
    paired_note,
    selection_table,
    untested_of,
)
from .features import confounds_section, overview, rankings_section, sources_section
from .findings import findings
from .full import full_sections
from .mistakes import confusion_section, errors_section, mistakes_section
from .terms import headline_title, is_measured, selection_title, terms_section
from .trends import trends_section
from .upgrade import StudyTest

_LONG_TABLE = 12  # rows


def study_page(results: Results) -> Page:
    """From what `upgrade` gives."""
    data = results["data"]
    sizes = [
        count(data["n"], "note" if data["is_audio"] else "row"),
        "a measured target" if is_measured(results) else count(len(data["classes"]), "class"),
        count(len(data["features"]), "feature"),
    ]
    title = f"Which features tell the {data['target']}?"
    return Page(
        title, " · ".join(sizes), findings(results), _sections(results), meanings_of(results)
    )


def _sections(results: Results) -> list[Section]:
    """The figure that holds for new recordings comes first."""
    tests = results["tests"]
    sections = [
        overview(results),
        warnings_section(results),
        _left_out(results, tests),
        rankings_section(results),
        trends_section(results),
        sources_section(results),
        confounds_section(results),
        _classifiers(results, [test for test in tests if test.classifiers]),
        _feature_sets(results, [test for test in tests if test.feature_sets]),
        confusion_section(results, [test for test in tests if "confusion" in test.overall]),
        errors_section(results) if is_measured(results) else mistakes_section(results),
        *(full_sections(results) if results["full"] else []),
        terms_section(results),
        data_section(results),
        repeating_section(results, results["stored_settings"], FITTED_IN_FOLDS),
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
        f"as well as the target. They are {OPTIMISTIC_TEST}. Here every test is on "
        f"{with_article(group)} that training never saw, and these are the figures to report."
    )
    if results["settings"]["features"] == "timbre44":
        text += " The robust feature set is made to carry over better."
    rows = [
        [title, *headline(each["left_out"]), main_score(each["random"])]
        for title, each in models.items()
    ]
    note = (
        f"The last column is from {random.validation}, {OPTIMISTIC_TEST}. {untested_of(left_out)}"
    )
    if not is_measured(results):
        note = f"Balanced accuracy is the mean of the classes' own accuracies. {note}"
    columns = ["Model", *headline_columns(left_out), "Under random folds"]
    title = f"{columns[1]} by model"
    summary = Table("left_out", title, columns, rows, note.strip(), setup=lead.setup())
    series = {
        test.setup(): {name: each[key] for name, each in models.items()}
        for key, test in (("left_out", lead), ("random", random))
    }
    plot = interval_plot("left_out", f"{title}. Lines are 95% intervals.", series)
    section = Section("left-out", f"On {with_article(group)} left out", [text])
    section.items = [summary, plot, group_table(left_out)]
    return section.with_setup(lead.setup(headline_title(results)))


def _published_note(results: Results, test: StudyTest) -> str:
    note = f" {results['published']['note']}"
    if results["left_out"] and test.setup().is_random:
        note += " That study used random folds, so this comparison keeps them."
    return note


def _classifiers(results: Results, tests: list[StudyTest]) -> Section:
    names = [name for name in results["classifiers"]["all"] if name != "title"]
    kind = "regressor" if is_measured(results) else "classifier"
    measure = headline_columns(results["overall"])[0]
    items: list[Item] = []
    series = {}
    for test in tests:
        subsets, published = test.classifiers or {}, test is tests[-1] and results["published"]
        table = Table(
            f"{test.prefix}classifiers",
            f"{measure} by {kind}",
            ["Features", *map(classifier_title, names)],
            [],
            "The best features are by information gain, ranked inside each fold. They are "
            "fewer where the rest have none. With none at all, the answer is a guess.",
            setup=test.setup(),
        )
        for key, subset in subsets.items():
            table.rows.append([subset["title"], *(main_score(subset[x]) for x in names)])
            if published:
                theirs = published["classifiers"][key]
                cells = [Published(theirs[x]) if x in STUDY_CLASSIFIERS else None for x in names]
                table.add_reference_row([f"{subset['title']}, published", *cells])
        if published:
            table.note += _published_note(results, test)
        items.append(table)
        series[test.setup()] = {classifier_title(name): subsets["all"][name] for name in names}
    caption = f"{measure} of each {kind} on all features, with 95% intervals."
    items.insert(1, interval_plot("classifiers", caption, series))
    return Section("classifiers", f"{kind.capitalize()}s", [], items)


def _feature_sets(results: Results, tests: list[StudyTest]) -> Section:
    measured, titles = is_measured(results), headline_columns(results["overall"])
    items: list[Item] = []
    for test in tests:
        sets, published = test.feature_sets or {}, test is tests[-1] and results["published"]
        classes, setup = list(sets["all"].get("per_class", ())), test.setup("k-NN")
        table = Table(
            f"{test.prefix}feature_sets",
            f"{titles[0]} by feature set",
            ["Features", *classes, "Overall"],
            [],
            f"Selected is by {selection_title(results)}, and any best or top half by "
            f"information gain, inside each fold.",
            setup=setup,
        )
        for key, each in sets.items():
            table.rows.append([each["title"], *by_class(each, classes), main_score(each)])
            if published and (theirs := published["feature_sets"].get(key)):
                cells = [Published(theirs[name.casefold()]) for name in [*classes, "overall"]]
                table.add_reference_row([f"{each['title']}, published", *cells])
        if published:
            table.note += _published_note(results, test)
        rows = [
            [each["title"], *headline(each)[:2], *paired_cells(each["against_all"], measured)]
            for key, each in sets.items()
            if key != "all"
        ]
        name, any_test = f"{test.prefix}paired_tests", sets["all"]["against_all"]
        columns = ["Features", *titles[:2], *paired_columns(any_test)]
        note = paired_note(any_test, titles[0])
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
