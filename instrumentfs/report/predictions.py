"""Predictions as tables and, for a timeline, as Audacity labels and a picture."""

import os
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from ..data.paths import ANSWER_COLUMN, CATEGORY_ANSWER_COLUMN, TYPE_ANSWER_COLUMN, on_disk
from ..data.taxonomy import find_instrument
from ..errors import InputError
from ..recognition.doubts import AMBIGUOUS, SEVERAL
from ..recognition.mixes.scoring import written
from ..util.output import Content, relative_path, to_json, write_output
from ..util.wording import printable
from .figures import GREY, label
from .files import item_content
from .items import Cell, Percent, Plot, Section, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Answer = dict[str, Any]

_LABELS, PICTURES = ".txt", (".png", ".svg")
_SHEET_COLUMNS = (
    "path start end type bpm key pitch seconds loudness peak brightness stated_bpm stated_pitch "
    "category label confidence uncertain family family_confidence instrument pitch_hz "
    "family_uncertain variant technique category_confidence category_uncertain key_confidence"
)
_STRETCH_COLUMNS = "path start end label confidence uncertain"  # for a timeline that has none
# By which an edit is told.
_REPEATED = {ANSWER_COLUMN: "label", CATEGORY_ANSWER_COLUMN: "category", TYPE_ANSWER_COLUMN: "type"}

Stretch = dict[str, Any]

_SURE: dict[str, Any] = {"facecolor": "#0072B2", "edgecolor": "#0072B2"}
_UNCERTAIN: dict[str, Any] = {"facecolor": "#e8e8e8", "edgecolor": GREY, "hatch": "///"}
_MINUTES_FROM_SECONDS = 300
_ROOM_FOR_TEXT = 0.04  # of the picture's width


def prediction_sections(document: dict[str, Any]) -> list[Section]:
    return [Section("predictions", "", items=[prediction_table(document["predictions"])])]


def check_prediction_name(output: Path, timeline: bool, recordings: int) -> None:
    """Refuse a name that `write_predictions` could do nothing with."""
    suffix = output.suffix.lower()
    if suffix in PICTURES and not timeline:
        raise InputError(f"cannot write {output}: a picture needs --timeline")
    if timeline and suffix in (_LABELS, *PICTURES):
        if recordings > 1:
            raise InputError(f"{output} can show only one recording; write .csv for several")
    elif suffix != ".json":
        from ..data.tables import check_table_name

        try:
            check_table_name(output)
        except InputError as error:
            more = ".json, or for a timeline .txt, .png or .svg"
            raise InputError(f"{error} (predict also writes {more})") from error


def write_predictions(document: dict[str, Any], output: Path) -> None:
    """Write in the format that the suffix names, so that the files can be found from there."""
    suffix, first = output.suffix.lower(), document["predictions"][0]
    root = relative_path(Path(), output.parent)
    content: Content
    if suffix == ".json":
        content = to_json(document | {"root": root})
    elif suffix in PICTURES:
        content = timeline_plot(first["path"], first["timeline"]).image(suffix[1:])
    elif suffix == _LABELS and "timeline" in first:
        content = audacity_labels(first["timeline"])
    else:
        moved = [x | {"path": seen_from(x["path"], output.parent)} for x in document["predictions"]]
        content = item_content(prediction_sheet(moved), output)
    write_output(output, content, "predictions")


def seen_from(path: str, folder: Path) -> str:
    """A file's path from another folder. An absolute path, or a name that is no file, stays."""
    file = Path(path)
    if file.is_absolute() or not os.path.lexists(on_disk(".", path)):
        return path
    return (Path(relative_path(file.parent, folder)) / file.name).as_posix()


def prediction_table(predictions: list[Answer]) -> Table:
    """The answers, for people."""
    if "instruments" in predictions[0]:
        return _mix_table(predictions)
    if "labels" in predictions[0]:
        return _label_table(predictions)
    answers = _rows(predictions)
    rows = [_shown(answer) for answer in answers]
    doubts = sum(answer["uncertain"] and not answer.get("by_category") for answer in answers)
    note = "uncertain: unlike the model's classes, or too like several." if doubts else ""
    if any(map(_seems_a_mix, answers)):
        note += " For several instruments, give --mix."
    return Table("predictions", "Predictions", list(rows[0]), _cells(rows), note.strip())


def _mix_table(predictions: list[Answer]) -> Table:
    """A row for each instrument or stretch, and one for a recording that has none."""
    edges = ("start", "end") if "timeline" in predictions[0] else ()
    rows: list[list[Cell]] = []
    for answer in predictions:
        entries = answer["timeline" if edges else "instruments"]
        for each in entries:
            name = each["instrument"] or "(only the family is sure)"
            times = (clock(each[edge]) for edge in edges)
            rows.append([answer["path"], *times, each["family"], name, Percent(each["confidence"])])
        if not entries:
            rows.append([answer["path"], *[""] * len(edges), "", "(none that it knows)", None])
    columns = ["path", *edges, "family", "instrument", "confidence"]
    return Table("predictions", "Instruments heard", columns, rows)


def _label_table(predictions: list[Answer]) -> Table:
    """As `_mix_table`, for a user's own labels."""
    edges = ("start", "end") if "timeline" in predictions[0] else ()
    rows: list[list[Cell]] = []
    for answer in predictions:
        rows += [
            [
                answer["path"],
                *(clock(x[edge]) for edge in edges),
                x["label"],
                Percent(x["confidence"]),
            ]
            for x in answer["timeline" if edges else "labels"]
        ] or [[answer["path"], *[""] * len(edges), "(none)", None]]
    return Table("predictions", "Labels heard", ["path", *edges, "label", "confidence"], rows)


def prediction_sheet(predictions: list[Answer]) -> Table:
    """The answers with every class's probability, for a file."""
    rows = [
        {name: answer[name] for name in _SHEET_COLUMNS.split() if name in answer}
        | ({"doubts": "; ".join(answer["doubts"])} if "doubts" in answer else {})
        | (_mix_cells(answer["instruments"]) if "instruments" in answer else {})
        | {f"runner_up_{n}": label for n, label in enumerate(answer.get("runners_up", ()), 1)}
        | {column: answer[key] for column, key in _REPEATED.items() if key in answer}
        | {f"p_{label}": share for label, share in answer.get("probabilities", {}).items()}
        for answer in _rows(predictions)
    ]
    columns = list(rows[0]) if rows else _STRETCH_COLUMNS.split()
    return Table("predictions", "Predictions", columns, _cells(rows))


def _mix_cells(entries: list[Answer]) -> dict[str, Cell]:
    confidences = ";".join(f"{each['confidence']:.3f}" for each in entries)
    return {"instruments": written(entries), "instrument_confidences": confidences}


def _rows(predictions: list[Answer]) -> list[Answer]:
    return [
        {"path": each["path"]} | row for each in predictions for row in each.get("timeline", [each])
    ]


def _cells(rows: list[dict[str, Cell]]) -> list[list[Cell]]:
    return [list(row.values()) for row in rows]


def _shown(answer: Answer) -> dict[str, Cell]:
    row: dict[str, Cell] = {"path": answer["path"]}
    row |= {edge: clock(answer[edge]) for edge in ("start", "end") if edge in answer}
    if "category" in answer:
        row["category"] = with_tempo_and_key(answer["category"], answer)
    if "instrument" in answer:
        row["family"] = f"{answer['family']} {answer['family_confidence']:.0%}"
    kind = next((name for name in ("instrument", "family") if name in answer), "label")
    shares, finer = answer["probabilities"], answer.get("variant") or answer.get("technique")
    row |= {
        kind: f"{answer['label']} ({finer})" if finer else answer["label"],
        "confidence": Percent(answer["confidence"]),
        "runners-up": ", ".join(f"{name} {shares[name]:.0%}" for name in answer["runners_up"]),
        "pitch": answer["pitch"] or "",
        "": _remark(answer),
    }
    if not answer.get("by_category"):
        return row
    remarks = [f"uncertain: perhaps {answer['label']}"] if answer["category_uncertain"] else []
    if _seems_a_mix(answer):
        remarks.append(SEVERAL)
    remark = ", ".join(remarks)
    blank = dict.fromkeys(row.keys() - {"path", "category", "pitch"}, "")
    return row | blank | {"confidence": Percent(answer["category_confidence"]), "": remark}


def _seems_a_mix(answer: Answer) -> bool:
    """That a drum loop has several drums goes without saying."""
    is_drum_loop = answer.get("by_category") and answer["bpm"] and answer.get("family") == "drums"
    return SEVERAL in answer.get("doubts", ()) and not is_drum_loop


def with_tempo_and_key(name: str, answer: Answer) -> str:
    """As in `loop, 120 bpm, A minor`."""
    return ", ".join(
        filter(None, [name, answer["bpm"] and f"{answer['bpm']:.4g} bpm", answer["key"]])
    )


def _remark(answer: Answer) -> str:
    """As in `uncertain: brass, perhaps horn or trombone (clipped)`."""
    reasons = ", ".join(each for each in answer.get("doubts", ()) if each != AMBIGUOUS)
    if not answer["uncertain"]:
        return reasons
    if answer.get("family_uncertain", True) or "instrument" not in answer:
        return f"uncertain: {reasons}" if reasons else "uncertain"
    family = answer["family"]
    related = [
        x for x in answer["runners_up"] if (it := find_instrument(x)) and it.family == family
    ]
    guess = f"{family}, perhaps {' or '.join([answer['label'], *related[:1]])}"
    return f"uncertain: {guess}" + (f" ({reasons})" if reasons else "")


def clock(seconds: float) -> str:
    """Minutes and seconds, as in 2:05.30."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def audacity_labels(stretches: list[Stretch]) -> str:
    """The text that Audacity imports as a label track: start, end and label, between tabs."""
    return "".join(
        f"{each['start']:.6f}\t{each['end']:.6f}\t{printable(each['label'])}"
        f"{' (uncertain)' if each['uncertain'] else ''}\n"
        for each in stretches
    )


def timeline_plot(path: str, stretches: list[Stretch]) -> Plot:
    """A lane for each label, with a bar for each stretch."""
    lanes = list(dict.fromkeys(each["label"] for each in stretches))
    length = max((each["end"] for each in stretches), default=1)
    unit, unit_name = (60, "minutes") if length > _MINUTES_FROM_SECONDS else (1, "seconds")

    def draw(figure: "Figure") -> None:
        from matplotlib.patches import Patch

        axes = figure.subplots()
        for each in stretches:
            start, width = each["start"] / unit, (each["end"] - each["start"]) / unit
            lane, style = lanes.index(each["label"]), _UNCERTAIN if each["uncertain"] else _SURE
            axes.broken_barh([(start, width)], (lane - 0.3, 0.6), linewidth=0.5, **style)
            if width * unit > _ROOM_FOR_TEXT * length and not each["uncertain"]:
                text = f"{each['confidence']:.0%}"
                axes.text(start + width / 2, lane, text, color="white", ha="center", va="center")
        axes.set_yticks(range(len(lanes)), [label(name) for name in lanes])
        axes.set(
            xlim=(0, 1.01 * length / unit), ylim=(max(len(lanes), 1) - 0.5, -0.5), xlabel=unit_name
        )
        axes.set_title(label(PurePath(path).name, 100), loc="left")
        axes.grid(axis="x")
        keys = [Patch(label="label, with its confidence", **_SURE)]
        keys.append(Patch(label="uncertain", **_UNCERTAIN))
        figure.legend(handles=keys, loc="outside lower right", ncols=2)

    caption = "What was heard in each stretch of the recording."
    return Plot("timeline", caption, draw, (10.0, 1.4 + 0.4 * len(lanes)))
