"""Acting on a library of sounds. None of these changes, moves or deletes a file of it."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from ..errors import InputError, Skipped
from ..library.collection import LibraryInput, Listener, list_sounds, without_links
from ..report import library as reports
from ..report.results import Result
from ..util.options import with_options
from ..util.output import PathLike, check_output


@with_options(Listener)
def similar(
    query: Any,
    data: Any,
    k: int = 10,
    *,
    classes: Sequence[str] = (),
    pitch: str | None = None,
    min_length: float | None = None,
    max_length: float | None = None,
    sr: int | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """Find the sounds that are nearest in timbre, whatever their level or format.

    Parameters
    ----------
    query : path, array, or a list of them
    data : path, list of paths, or DataFrame
        The library: folders, files or a manifest.
    k : int
        How many matches to give for each query.
    classes : list of str
        Only these instruments, families or categories, as a manifest or else the model names them.
    pitch : str, optional
        Only this note ("C4"), this range ("C3-C5"), or the query's own pitch ("same").
    min_length, max_length : float, optional
        In seconds.
    sr : int, optional
        The sample rate of arrays.
    output : path, optional
        Write a table or .json there.

    Returns
    -------
    Result
        `matches` has a `query` and its `similar` sounds, best first, each with a `path` and a
        `similarity`: the cosine of the two sounds' embeddings, which is 1 for the same sound.

    Examples
    --------
    >>> notes = demo_notes()
    >>> piano = sorted(notes.glob("piano/*/*"))[5]
    >>> similar(piano, notes, k=1, verbose=False)["matches"][0]["similar"][0]["label"]
    'piano'
    """
    from ..library.index import hear_likeliest
    from ..library.similar import Filters, find_similar

    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number above 0, not {k!r}")
    filters = Filters(classes, pitch, min_length, max_length)
    listener = Listener(**options)
    asked, listed = list_sounds(query, sr), without_links(list_sounds(data, sr, listener.exclude))
    _check_findings_file(output, [query, data, listener.model, *asked.files, *listed.files])
    with listener:
        queries = listener.hear(asked)
        is_filtered = filters != Filters()
        library = (
            listener.hear(listed) if is_filtered else hear_likeliest(listener, listed, queries, k)
        )
    found = {"matches": find_similar(queries, library, k, filters)}
    return _result(found, queries.skipped + library.skipped, reports.similar_sections, output)


@with_options(Listener)
def duplicates(
    data: Any,
    *,
    sr: int | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """Group the copies of one recording, across names, formats, rates, levels and padding.

    Parameters
    ----------
    data, sr, output
        As in `similar`.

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
    from ..library.duplicates import describe_group, find_duplicates

    listener = Listener(**options)
    listed = without_links(list_sounds(data, sr, listener.exclude))
    _check_findings_file(output, [data, listener.model, *listed.files])
    with listener:
        library = listener.hear(listed)
        groups = find_duplicates(library)
    found = {
        "groups": [[library.paths[n] for n in group.sounds] for group in groups],
        "details": [describe_group(library, group) for group in groups],
        "n": len(library),
    }
    return _result(found, library.skipped, reports.duplicate_sections, output)


@with_options(Listener)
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
    **options: Any,
) -> Result:
    """Find the files that are likeliest to be mislabelled, and the takes that have a fault.

    Parameters
    ----------
    data : path, list of paths, or DataFrame
        Labelled folders or a manifest. Of a feature table, only the labels are checked.
    target, group, ignore, layout, label_pattern, folds, seed
        As in `evaluate`.
    sr, output
        As in `similar`.

    Returns
    -------
    Result
        `suspects` has a `path`, its `label`, a `suggested` one and a `score` from 0 to 1, likeliest
        first. `faults` has a `path`, a `detail`, and a `fault`: clipped, noisy, outlier or pitch.

    Examples
    --------
    >>> notes = scan(demo_notes())
    >>> notes.loc[0, "family"] = "piano"
    >>> suspects = audit(notes, verbose=False)["suspects"]
    >>> next(each["suggested"] for each in suspects if each["path"].endswith("horn/A1.ogg"))
    'brass'
    """
    from ..data.listing import Listing
    from ..data.loader import Loader, describe
    from ..library.audit import audit_library, suspects
    from ..library.collection import from_listing

    listener = Listener(**options)
    reading = {
        "layout": layout,
        "label_pattern": label_pattern,
        "exclude": listener.exclude,
        "sr": sr,
    }
    loader = Loader(
        target=target, group=group, ignore=ignore, jobs=1, cache=listener.cache, **reading
    )
    opened = loader.open(data, need_labels=True)
    listed = from_listing(opened) if isinstance(opened, Listing) else LibraryInput([])
    _check_findings_file(output, [data, listener.model, *listed.files])
    if isinstance(opened, Listing):
        describe(opened)
        with listener:
            library = listener.hear(listed)
        problem, faults = audit_library(library, opened, loader.options)
        skipped = library.skipped
    else:
        with loader:
            problem, faults, skipped = loader.with_copies(loader.problem_of(opened)), [], []
    found: dict[str, Any] = {
        "suspects": suspects(problem.needing_classes("audit"), folds, seed),
        "faults": faults,
    }
    found |= {"target": problem.target, "n": len(problem.labels)}
    return _result(found, skipped, reports.audit_sections, output)


@with_options(Listener)
def sort(
    data: Any,
    output: PathLike,
    *,
    copy: bool = False,
    dry_run: bool = False,
    **options: Any,
) -> Result:
    """Build `family/instrument/` folders of links or copies, with the doubtful sounds apart.

    Loops, chords, vocals and effects get folders of their own.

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
    from ..library.sorted_folder import SortedFolder
    from ..library.sorting import sort_library

    listener = Listener(**options)
    folder = Path(output).expanduser()
    if not dry_run:
        check_output(folder / ".trial")
    contents = SortedFolder(folder)
    listed, inside = contents.outside(_files_only(list_sounds(data, None, listener.exclude)))
    with listener:
        library = listener.hear(without_links(listed))
        holdings = contents.holdings(library)
    library.skip(contents.originals_among(inside, holdings), listener.strict)
    placed = sort_library(library, contents, holdings, copy=copy, dry_run=dry_run)
    found = {"sorted": placed, "output": str(folder), "dry_run": dry_run}
    return _result(found, library.skipped, reports.sort_sections)


@with_options(Listener)
def browse(
    data: Any,
    output: PathLike,
    **options: Any,
) -> Result:
    """Write a page for exploring, hearing and relabelling a library. It needs no server.

    Parameters
    ----------
    data : path, list of paths, or DataFrame
        As in `sort`.
    output : path
        The folder for `index.html`, and for clips of the sounds that a browser cannot play.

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
    from ..library.browsing import page_data

    listener = Listener(**options)
    page = Path(output).expanduser() / "index.html"
    check_output(page)
    if page.exists() and reports.PAGE_MARK.encode() not in page.read_bytes():
        raise InputError(f"{page} is not a browse page, so it is left alone; name another folder")
    with listener:
        library = listener.hear(
            without_links(_files_only(list_sounds(data, None, listener.exclude)))
        )
        shown = page_data(library, page.parent)
    reports.write_browse_page(shown, page)
    found = {
        "page": str(page),
        "n": len(library),
        "doubtful": len(shown["doubts"]),
        "duplicate_groups": len(shown["groups"]),
    }
    return _result(found, library.skipped, reports.browse_sections)


def _files_only(listed: LibraryInput) -> LibraryInput:
    if len(listed.files) < len(listed.sounds):
        raise InputError("this needs files, so save the arrays first")
    return listed


def _check_findings_file(output: PathLike | None, inputs: list[Any]) -> None:
    if output is None:
        return
    if Path(output).suffix.lower() != ".json":
        from ..data.tables import check_table_name

        check_table_name(output)
    check_output(
        output, [x for each in inputs for x in (each if isinstance(each, list) else [each])]
    )


def _result(
    found: dict[str, Any], skipped: Skipped, sections: Any, output: PathLike | None = None
) -> Result:
    document = found | {"skipped": skipped}
    if output is not None:
        reports.write_findings(document, Path(output).expanduser())
    return Result(document, sections)
