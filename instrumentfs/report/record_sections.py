"""The sections that every report has: its warnings, its data, and how to repeat it."""

from ..util.wording import MULTI_LABEL, abridged, count
from .items import Cell, Item, Results, Section, Table

FITTED_IN_FOLDS = (
    "Scaling, discretising and selecting were fitted on training folds only. Intervals are widened "
    "when groups are left out, because a group's examples fail together."
)

_MOST_SKIPPED = 200


def warnings_section(results: Results) -> Section | None:
    if not results["warnings"]:
        return None
    return Section("warnings", "Read with care", bullets=results["warnings"])


def data_section(results: Results, *more: Table) -> Section:
    data, tables = results["data"], list[Item](more)
    if "classes" in data:
        rows: list[list[Cell]] = [[name, size] for name, size in data["classes"].items()]
        title = {"regression": "Bands of the target", MULTI_LABEL: "Labels"}.get(
            data["task"], "Classes"
        )
        tables.append(Table("data", title, [data["target"], "Examples"], rows))
    if skipped := data["skipped"]:
        rows = [[each["path"], each["reason"]] for each in skipped[:_MOST_SKIPPED]]
        note = "results.json lists them all." if len(skipped) > _MOST_SKIPPED else ""
        title = f"{count(len(skipped), 'file')} skipped"
        tables.append(Table("skipped", title, ["File", "Reason"], rows, note))
    text = [each for each in (data.get("labels"), data["credit"]) if each]
    return Section("data", "The data", text, tables)


def repeating_section(results: Results, settings: Results, text: str) -> Section:
    def table(name: str, values: Results) -> Table:
        rows: list[list[Cell]] = [[k, _text(v)] for k, v in values.items() if v is not None]
        return Table(name, name.capitalize(), ["Name", "Value"], rows, folded=True)

    items: list[Item] = [table("settings", settings), table("versions", results["versions"])]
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
