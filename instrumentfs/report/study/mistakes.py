"""The study's sections on what goes wrong: confusions and mistakes, or errors."""

from ...util.wording import count
from ..figures import confusion_plot, prediction_plot, spectrogram_plot
from ..items import Cell, Clip, Item, Results, Section, Setup, Table, show
from ..score_tables import class_table, confusion_table
from .terms import headline_title
from .upgrade import StudyTest


def confusion_section(results: Results, tests: list[StudyTest]) -> Section | None:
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
    return Section("confusion", "Confusions", [], plots + tables) if tests else None


def mistakes_section(results: Results) -> Section | None:
    if not (mistakes := results["mistakes"]):
        return None
    titles = {"label": "Label", "predicted": "Taken for", "name": "Example", "votes": "Classifiers"}
    table = Table(
        "mistakes", "Mistakes", [*titles.values()], [[x[k] for k in titles] for x in mistakes]
    )
    text = "When most classifiers give the same wrong answer, check the label before the features."
    if left_out := results["left_out"]:
        text += f" The left-out {left_out['group']} may also be unlike all the others."
    title = "The worst mistakes"
    if "n" in mistakes[0]:
        title, table.title = "The commonest mistakes", "Each kind, with an example"
        text += " Beside each example is a typical one of the class that it was taken for."
        _add_counts(table, mistakes, left_out and left_out["group"])
    items: list[Item] = [table]
    for number, each in enumerate(mistakes, 1):
        words = f"{each['label']}, taken for {each['predicted']}"
        words += f" ({each['n']:,} of {each['of']:,})" if "n" in each else ""
        items += _clips(f"mistake_{number}", words, each)
        if "typical" in each and "spectrogram" in each:
            items += _clips(
                f"mistake_{number}_typical", f"a typical {each['predicted']}", each["typical"]
            )
    voters = f"the vote of {count(mistakes[0]['classifiers'], 'classifier')}"
    setup = Setup(voters, results["mistakes_validation"])
    return Section("mistakes", title, [text], items).with_setup(setup)


def _add_counts(table: Table, mistakes: list[Results], group: str | None) -> None:
    table.columns[2:2] = ["How many", *([f"By {group}"] if group else [])]
    table.columns.append("Typical of the other")
    for row, x in zip(table.rows, mistakes, strict=True):
        sources = [f"in {x['sources']} of {x['of_sources']}"] if group else []
        row[2:2] = [f"{x['n']:,} of {x['of']:,}", *sources]
        row.append(x["typical"]["name"])
    table.note = "Classifiers is how many of them gave the example that answer."


def errors_section(results: Results) -> Section:
    """Of a measured target."""
    target, errors = results["data"]["target"], results["mistakes"]
    rows: list[list[Cell]] = [
        [x["name"], x["label"], x["predicted"], x["predicted"] - x["label"]] for x in errors
    ]
    note = f"Each {results['left_out']['group']} takes its turn." if results["left_out"] else ""
    items: list[Item] = [
        prediction_plot(results["predictions"], target),
        Table(
            "mistakes", "The largest errors", ["Example", "True", "Predicted", "Error"], rows, note
        ),
    ]
    for number, each in enumerate(errors, 1):
        words = f"{show(each['label'])}, predicted as {show(each['predicted'])}"
        items += _clips(f"mistake_{number}", words, each)
    setup = results["tests"][0].setup(headline_title(results))
    return Section("mistakes", "Errors", [], items).with_setup(setup)


def _clips(name: str, words: str, example: Results) -> list[Item]:
    if "spectrogram" not in example:
        return []
    plot = spectrogram_plot(name, f"{example['name']}: {words}.", example, words)
    return [Clip(plot, example.get("clip"))]
