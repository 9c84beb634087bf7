"""Acting on a library of sounds. None of these changes, moves or deletes a file of it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from ..data.dataset import Dataset
from ..data.loading import Reading, load
from ..data.measuring import with_copies
from ..data.roles import Roles, with_target
from ..data.tables import check_table_name
from ..errors import InputError, NoLabels, Skipped, report_skipped
from ..library.collection import Library, given_labels, list_sounds, whole_files, without_links
from ..library.duplicates import find_duplicates, group_details
from ..library.filters import Filters, is_among
from ..library.index import catalogue, likeliest_sounds
from ..library.ordering import in_order, sort_column
from ..library.similar import find_similar
from ..library.sorted_folder import SortedFolder
from ..library.sorting import sort_library
from ..recognition.model import Model, as_model
from ..report import library as reports
from ..report.results import Result
from ..util.output import PathLike, check_output
from ..util.runner import Runner
from ..util.wording import TASKS

_log = logging.getLogger(__name__)


def find(
    data: Any,
    *,
    classes: Sequence[str] = (),
    bpm: str | float | tuple[float, float] | None = None,
    half_double: bool = False,
    key: str | Sequence[str] | None = None,
    compatible: bool = False,
    pitch: str | None = None,
    min_length: float | None = None,
    max_length: float | None = None,
    min_loudness: float | None = None,
    max_loudness: float | None = None,
    sort: str | None = None,
    reverse: bool = False,
    sr: int | None = None,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    exclude: Sequence[str] = (),
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool = True,
) -> Result:
    """List the sounds of a library that have a class, tempo, key, pitch, length or loudness.

    Parameters
    ----------
    data : path, list of paths, or DataFrame
        The library: folders, files or a manifest, whose labels, `bpm` and `key` are used.
    classes : list of str
        Only these instruments, families or categories.
    bpm : number, pair or str, optional
        Only this tempo (128) or range ("120-130"), to the nearest beat a minute.
    half_double : bool
        Also half and double that tempo.
    key : str or list of str, optional
        Only these keys ("Am", "F# major", "8A"), or "none" for the sounds that have none.
    compatible : bool
        Also the keys that mix with it: its relative key, and those a fifth up and down.
    pitch : str, optional
        Only this note ("C4") or range ("C3-C5").
    min_length, max_length : float, optional
        In seconds.
    min_loudness, max_loudness : float, optional
        In LUFS.
    sort : str, optional
        Order them by path, type, label, family, category, bpm, key, pitch, seconds, loudness, peak
        or brightness. The default is their order in `data`.
    reverse : bool
        From the highest down.
    sr : int, optional
        The sample rate of arrays.
    output : path, optional
        Write a table or .json there.
    model : Model or path, optional
        The model that names the sounds. The default is the bundled one.
    exclude, strict, jobs, scheduler, cache, verbose
        As in `extract`.

    Returns
    -------
    Result
        `sounds` has each one's `path`, `type`, `label`, `category`, `bpm`, `key`, `pitch`,
        `seconds`, `loudness`, `peak` and `brightness`. `n` counts those that were searched.

    Examples
    --------
    >>> found = find(demo_notes(), classes=["tuba"], sort="pitch", verbose=False)
    >>> found["sounds"][0]["pitch"]
    'F1'
    """
    limits = min_length, max_length, min_loudness, max_loudness
    filters = Filters(classes, bpm, half_double, key, compatible, pitch, *limits)
    test, column = filters.test(), sort and sort_column(sort)
    if reverse and not column:
        raise InputError("--reverse needs --sort")
    listed = without_links(list_sounds(data, Reading(exclude=exclude, sr=sr, strict=strict)))
    _check_findings_file(output, model, listed)
    opened = as_model(model)
    wanted = filters.class_names(opened, given_labels(listed))
    with Runner(jobs, scheduler, cache, verbose) as runner:
        entries, skipped = catalogue(listed, opened, runner)
    sounds = [each for each in entries if is_among(each, wanted) and test(each)]
    found = {"sounds": in_order(sounds, column, reverse) if column else sounds, "n": len(entries)}
    return _result(found, skipped, reports.found_sections, output)


def similar(
    query: Any,
    data: Any,
    k: int = 10,
    *,
    classes: Sequence[str] = (),
    bpm: str | float | tuple[float, float] | None = None,
    half_double: bool = False,
    key: str | Sequence[str] | None = None,
    compatible: bool = False,
    pitch: str | None = None,
    min_length: float | None = None,
    max_length: float | None = None,
    min_loudness: float | None = None,
    max_loudness: float | None = None,
    darker: bool = False,
    brighter: bool = False,
    sr: int | None = None,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    exclude: Sequence[str] = (),
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool = True,
) -> Result:
    """Find the sounds that are nearest in timbre, whatever their level or format.

    Parameters
    ----------
    query : path, array, or a list of them
    data : path, list of paths, or DataFrame
        The library: folders, files or a manifest.
    k : int
        How many matches to give for each query.
    classes, bpm, half_double, key, compatible, pitch
        As in `find`. A `bpm`, `key` or `pitch` of "same" is the query's own.
    min_length, max_length, min_loudness, max_loudness, sr, output, model
        As in `find`.
    darker, brighter : bool
        Only the sounds whose `brightness` is below the query's, or above it.
    exclude, strict, jobs, scheduler, cache, verbose
        As in `extract`.

    Returns
    -------
    Result
        `matches` has a `query` and its `similar` sounds, best first, each with what `find`
        gives and a `similarity`: the cosine of the two embeddings, which is 1 for the same sound.

    Examples
    --------
    >>> notes = demo_notes()
    >>> piano = sorted(notes.glob("piano/*/*"))[5]
    >>> similar(piano, notes, k=1, verbose=False)["matches"][0]["similar"][0]["label"]
    'piano'
    """
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number above 0, not {k!r}")
    limits = min_length, max_length, min_loudness, max_loudness
    filters = Filters(classes, bpm, half_double, key, compatible, pitch, *limits, darker, brighter)
    asked = list_sounds(query, Reading(sr=sr, strict=strict))
    listed = without_links(list_sounds(data, Reading(exclude=exclude, sr=sr, strict=strict)))
    _check_findings_file(output, model, asked, listed)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        queries = Library(asked, as_model(model), runner)
        if filters == Filters():
            library = likeliest_sounds(listed, queries, k)
        else:
            library = Library(listed, queries.model, runner)
    found = {"matches": find_similar(queries, library, k, filters)}
    skipped = queries.data.skipped + library.data.skipped
    return _result(found, skipped, reports.similar_sections, output)


def duplicates(
    data: Any,
    *,
    sr: int | None = None,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    exclude: Sequence[str] = (),
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool = True,
) -> Result:
    """Group the copies of one recording, across names, formats, rates, levels and padding.

    Parameters
    ----------
    data, sr, output
        As in `find`.
    model, exclude, strict, jobs, scheduler, cache, verbose
        As in `find`.

    Returns
    -------
    Result
        `groups` lists each group's paths, with any to keep first. In `details`, `keep` names that
        file, or is None if no file holds all that the others hold. It also gives the `reason`, what
        each file `has`, and the `match`: "identical" bytes, or else the "same recording".

    Examples
    --------
    >>> duplicates(demo_notes(), verbose=False)["groups"]
    []
    """
    listed = without_links(list_sounds(data, Reading(exclude=exclude, sr=sr, strict=strict)))
    _check_findings_file(output, model, listed)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        library = Library(listed, as_model(model), runner)
        groups = find_duplicates(library)
    found = {
        "groups": [[library.paths[n] for n in group.sounds] for group in groups],
        "details": [group_details(library, group) for group in groups],
        "n": len(library),
    }
    return _result(found, library.data.skipped, reports.duplicate_sections, output)


def audit(
    data: Any,
    *,
    target: str | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    layout: str | None = None,
    label_pattern: str | None = None,
    folds: int = 5,
    seed: int = 0,
    sr: int | None = None,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    exclude: Sequence[str] = (),
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool = True,
) -> Result:
    """Find the files that are likeliest to be mislabelled, and the takes that have a fault.

    Parameters
    ----------
    data : path, list of paths, or DataFrame
        Labelled folders or a manifest. Of a feature table, only the labels are checked, and of
        sounds with no labels, only the takes.
    target, group, ignore, layout, label_pattern, folds, seed
        As in `evaluate`.
    sr, output
        As in `find`.
    model, exclude, strict, jobs, scheduler, cache, verbose
        As in `find`.

    Returns
    -------
    Result
        `suspects` has a `path`, its `label`, a `suggested` one and a `score` from 0 to 1, likeliest
        first. `faults` has a `path`, a `detail`, and a `fault`: clipped, noisy or outlier; or
        pitch, tempo, key or drum, where its name says another.

    Examples
    --------
    >>> notes = scan(demo_notes())
    >>> notes.loc[0, "family"] = "piano"
    >>> suspects = audit(notes, verbose=False)["suspects"]
    >>> next(each["suggested"] for each in suspects if each["path"].endswith("horn/A1.ogg"))
    'brass'
    """
    # scikit-learn would slow every search.
    from ..library.audit import audited_column, labelled_sounds, suspects, take_faults

    roles = Roles(target, group, ignore=ignore)
    reading = Reading(
        layout=layout, label_pattern=label_pattern, exclude=exclude, sr=sr, strict=strict
    )
    try:  # as classes, since it looks for rows that clash
        dataset = load(data, reading, replace(roles, task=TASKS[0]), may_be_blank=True)
        if dataset.is_listing:
            roles = replace(roles, target=audited_column(dataset, roles))
        has_labels = True
    except NoLabels as error:
        dataset, has_labels = list_sounds(data, reading), False
        _log.info("Only the takes and their names are checked, and no labels: %s.", error)
    _check_findings_file(output, model, dataset)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        if dataset.is_listing:
            library = Library(whole_files(dataset), as_model(model), runner)
            dataset = labelled_sounds(library, roles) if has_labels else library.data
            labels = library.data.rows[roles.target].to_numpy(object) if has_labels else None
            faults, n_sounds = take_faults(library, labels), len(library)
        else:
            dataset, faults = with_copies(with_target(dataset, roles), runner), []
            n_sounds = len(dataset.rows)
    if has_labels:
        dataset.require_classes("audit")
    is_checked = has_labels and 1 < len(dataset.classes) < len(dataset.rows)
    found = {
        "suspects": suspects(dataset, folds, seed) if is_checked else [],
        "faults": faults,
        "target": dataset.target if is_checked else None,
        "n": n_sounds,
    }
    return _result(found, dataset.skipped, reports.audit_sections, output)


def sort(
    data: Any,
    output: PathLike,
    *,
    copy: bool = False,
    dry_run: bool = False,
    model: Model | PathLike | None = None,
    exclude: Sequence[str] = (),
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool = True,
) -> Result:
    """Build `family/instrument/` folders of links or copies, with the doubtful sounds apart.

    Loops, chords, vocals and effects get folders of their own. Loops with a key go apart.

    Run again, it adds the new sounds, moves those whose labels have changed, and repairs links
    after the library has moved. What you have moved inside the folder stays where you put it.

    Parameters
    ----------
    data : path, list of paths, or DataFrame
        Folders or files, which the model labels; or a manifest, whose labels are used.
    output : path
        The folder to build.
    copy : bool
        Copy the files, also in place of earlier links. Where links are not allowed, the files are
        copied anyway.
    dry_run : bool
        Only say what would be done.
    model, exclude, strict, jobs, scheduler, cache, verbose
        As in `find`.

    Returns
    -------
    Result
        `sorted` has each sound's `path`, the place it went `to`, its `label`, and the `action`:
        link, copy, present, moved, repaired or renewed. A moved one says where it came `from`.

    Examples
    --------
    >>> plan = sort(demo_notes() / "piano", "sorted", dry_run=True, verbose=False)
    >>> plan["sorted"][0]["label"], plan["sorted"][0]["action"]
    ('piano', 'link')
    """
    folder = Path(output).expanduser()
    if not dry_run:
        check_output(folder / ".trial")
    contents = SortedFolder(folder)
    listed, inside = contents.outside(_list_files(data, exclude, strict))
    with Runner(jobs, scheduler, cache, verbose) as runner:
        library = Library(without_links(listed), as_model(model), runner)
        holdings = contents.holdings(library)
    report_skipped(originals := contents.originals_among(inside, holdings), strict)
    placed = sort_library(library, contents, holdings, copy=copy, dry_run=dry_run)
    found = {"sorted": placed, "output": str(folder), "dry_run": dry_run}
    return _result(found, library.data.skipped + originals, reports.sort_sections)


def browse(
    data: Any,
    output: PathLike,
    *,
    model: Model | PathLike | None = None,
    exclude: Sequence[str] = (),
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool = True,
) -> Result:
    """Write a page for exploring, hearing and relabelling a library. It needs no server.

    Parameters
    ----------
    data : path, list of paths, or DataFrame
        As in `sort`.
    output : path
        The folder for `index.html`, and for clips of the sounds that a browser cannot play.
    model, exclude, strict, jobs, scheduler, cache, verbose
        As in `find`.

    Returns
    -------
    Result
        `page` is the file to open.

    Examples
    --------
    >>> import tempfile
    >>> browse(demo_notes() / "piano", tempfile.mkdtemp(), verbose=False)["doubtful"] < 5
    True
    """
    from ..library.browsing import page_data  # scikit-learn would slow every search

    page = Path(output).expanduser() / "index.html"
    check_output(page)
    if page.exists() and reports.PAGE_MARK.encode() not in page.read_bytes():
        raise InputError(f"{page} is not a browse page, so it is left alone; name another folder")
    listed = without_links(_list_files(data, exclude, strict))
    with Runner(jobs, scheduler, cache, verbose) as runner:
        library = Library(listed, as_model(model), runner)
        shown = page_data(library, page.parent)
    reports.write_browse_page(shown, page)
    found = {
        "page": str(page),
        "n": len(library),
        "doubtful": len(shown["doubts"]),
        "duplicate_groups": len(shown["groups"]),
    }
    return _result(found, library.data.skipped, reports.browse_sections)


def _list_files(data: Any, exclude: Sequence[str], strict: bool) -> Dataset:
    listed = list_sounds(data, Reading(exclude=exclude, strict=strict))
    if listed.arrays:
        raise InputError("this needs files, so save the arrays first")
    return listed


def _check_findings_file(output: PathLike | None, model: object, *sets: Dataset) -> None:
    if output is None:
        return
    if Path(output).suffix.lower() != ".json":
        check_table_name(output)
    check_output(output, [model, *(path for data in sets for path in data.inputs)])


def _result(
    found: dict[str, Any], skipped: Skipped, sections: Any, output: PathLike | None = None
) -> Result:
    document = found | {"skipped": skipped}
    if output is not None:
        reports.write_findings(document, Path(output).expanduser())
    return Result(document, sections)
