"""The results of the library's commands as tables, and its browse page."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..data.paths import TYPE_ANSWER_COLUMN
from ..util.output import to_json, write_output
from ..util.wording import count
from .files import item_content, render_page
from .items import Cell, Item, Section, Table, TwoDecimals
from .predictions import seen_from

Document = dict[str, Any]

PAGE_MARK = '<meta name="generator" content="instrumentfs browse">'

# A catalogue's columns for people, and for a file.
_SHOWN: dict[str, tuple[str, Callable[[Any], Cell]]] = {
    "path": ("Sound", str),
    "type": ("Type", str),
    "bpm": ("BPM", lambda bpm: TwoDecimals(bpm) if bpm % 1 else int(bpm)),
    "key": ("Key", str),
    "pitch": ("Pitch", str),
    "seconds": ("Seconds", TwoDecimals),
    "loudness": ("LUFS", TwoDecimals),
    "brightness": ("Brightness", round),
}
_WRITTEN = ["type", "bpm", "key", "pitch", "seconds", "loudness", "peak", "brightness"]
_SORT_COLUMNS = {
    "link": "New",
    "copy": "New",
    "moved": "Moved here",
    "repaired": "Repaired",
    "renewed": "Renewed",
    "present": "There already",
}


def found_sections(document: Document) -> list[Section]:
    sounds = document["sounds"]
    title = f"{count(len(sounds), 'sound')} of {document['n']:,}"
    note = "" if sounds else "No sound passes the filters."
    return _one_table(Table("sounds", title, *_catalogue_cells(sounds), note))


def similar_sections(document: Document) -> list[Section]:
    tables: list[Item] = []
    for number, match in enumerate(document["matches"], 1):
        columns, cells = _catalogue_cells(match["similar"])
        rows = [[x["similarity"], *row] for x, row in zip(match["similar"], cells, strict=True)]
        title, note = f"Like {match['query']}", "" if rows else "No other sound passes the filters."
        tables.append(Table(f"similar_{number}", title, ["Similarity", *columns], rows, note))
    return [Section("similar", "", items=tables)]


def _catalogue_cells(entries: list[Document]) -> tuple[list[str], list[list[Cell]]]:
    """The columns that any of the entries fills, and their rows."""
    used = {
        name: form for name, form in _SHOWN.items() if any(x[name] is not None for x in entries)
    }
    rows: list[list[Cell]] = [
        [None if each[name] is None else form(each[name]) for name, (_, form) in used.items()]
        for each in entries
    ]
    return [heading for heading, _ in used.values()] or ["Sound"], rows


def duplicate_sections(document: Document) -> list[Section]:
    rows: list[list[Cell]] = [
        [
            each["group"],
            each["path"],
            f"{each['format']}, {each['rate']} Hz",
            f"{each['seconds']:.2f} s",
            _advice(each),
        ]
        for each in _duplicate_rows(document)
    ]
    title = f"{count(len(document['groups']), 'group')} of copies among {document['n']:,} sounds"
    note = "Nothing was deleted. A file that is not marked keep holds nothing of its own."
    columns = ["Group", "Sound", "Format", "Length", ""]
    return _one_table(Table("duplicates", title, columns, rows, note if rows else ""))


def _advice(row: Document) -> str:
    if not row["keep"]:
        return row["match"]
    if row["has_keeper"]:
        return f"keep: {row['reason']}"
    return f"keep all: this has {row['has']}" if row["has"] else f"keep all: {row['reason']}"


def audit_sections(document: Document) -> list[Section]:
    suspects, faults = (
        [list(each.values()) for each in document[key]] for key in ("suspects", "faults")
    )
    title = (
        f"{count(len(suspects), 'doubtful label')} among {document['n']:,}, by {document['target']}"
    )
    note = (
        "The score is the suggested label's probability less that of the label, from a model that "
        "never saw the file."
    )
    columns = ["Sound", "Label", "Suggested", "Score"]
    items: list[Item] = []
    if document["target"]:
        items.append(Table("suspects", title, columns, suspects, note if suspects else ""))
    if faults or not items:
        items.append(Table("faults", "Takes to listen to", ["Sound", "Fault", "Detail"], faults))
    return [Section("audit", "", items=items)]


def sort_sections(document: Document) -> list[Section]:
    placed, folder = document["sorted"], Path(document["output"])
    if document["dry_run"]:
        rows: list[list[Cell]] = [[each["path"], each["action"], each["to"]] for each in placed]
        return _one_table(Table("sort", "Nothing was written", ["Sound", "Action", "Place"], rows))
    counts = Counter(
        (Path(each["to"]).parent.relative_to(folder).as_posix(), _SORT_COLUMNS[each["action"]])
        for each in placed
    )
    used = {"New", "There already", *(column for _, column in counts)}
    columns = [column for column in dict.fromkeys(_SORT_COLUMNS.values()) if column in used]
    rows = [
        [name, *(counts[name, column] for column in columns)]
        for name in sorted({name for name, _ in counts})
    ]
    return _one_table(Table("sort", f"Sorted into {folder}", ["Folder", *columns], rows))


def browse_sections(document: Document) -> list[Section]:
    row: list[Cell] = [document[key] for key in ("n", "doubtful", "duplicate_groups")]
    columns = ["Sounds", "Doubtful", "Groups of duplicates"]
    return _one_table(Table("browse", f"Open {document['page']}", columns, [row]))


def _one_table(table: Table) -> list[Section]:
    return [Section(table.name, "", items=[table])]


def write_findings(document: Document, output: Path) -> None:
    """Write JSON, or a table whose paths lead from its own folder."""
    kind = next(key for key in ("sounds", "matches", "groups", "suspects") if key in document)
    if output.suffix.lower() == ".json":
        write_output(output, to_json(document), kind)
        return
    if "sounds" in document:
        columns, found = ["path", *_WRITTEN, TYPE_ANSWER_COLUMN], document["sounds"]
    elif "matches" in document:
        columns = ["query", "path", "similarity", *_WRITTEN, "label", "category"]
        found = [{"query": x["query"]} | each for x in document["matches"] for each in x["similar"]]
    elif "groups" in document:
        columns = ["group", "path", "keep", "format", "rate", "seconds", "match", "has"]
        found = _duplicate_rows(document)
    else:
        columns = ["path", "label", "suggested", "score", "fault", "detail"]
        found = document["suspects"] + document["faults"]
    rows = [
        [
            seen_from(each[x], output.parent) if x in ("path", "query") else each.get(x)
            for x in columns
        ]
        for each in found
    ]
    write_output(output, item_content(Table("findings", "", columns, rows), output), kind)


def write_browse_page(data: Document, path: Path) -> None:
    write_output(path, render_page("browse.html", library=data), "browse page")


def _duplicate_rows(document: Document) -> list[Document]:
    """Where no one file can stand for the others, all of them are to be kept."""
    return [
        file
        | {
            "group": number,
            "keep": group["keep"] in (None, file["path"]),
            "has": ", ".join(file["has"]),
        }
        | {"reason": group["reason"], "has_keeper": group["keep"] is not None}
        for number, group in enumerate(document["details"], 1)
        for file in group["files"]
    ]
