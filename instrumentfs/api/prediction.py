"""Naming the instrument in recordings. It avoids importing pandas, so that one note is quick."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.paths import find_sounds
from ..recognition.labels.model import LabelModel
from ..recognition.model import BUNDLED, Model, as_any_model
from ..recognition.prediction import check_can_mix, predict_sounds
from ..report.predictions import (
    check_prediction_name,
    prediction_sections,
    write_predictions,
)
from ..report.results import Result
from ..util.output import PathLike, check_output
from ..util.runner import Runner


def predict(
    paths: Any,
    model: Model | LabelModel | PathLike | None = None,
    *,
    timeline: bool = False,
    mix: bool = False,
    among: str | Sequence[str] | None = None,
    sr: int | None = None,
    exclude: Sequence[str] = (),
    output: PathLike | Sequence[PathLike] = (),
    cache: bool = True,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    verbose: bool = True,
) -> Result:
    """Name the instrument in each recording, as the command does. `Model.predict` gives a table.

    Parameters
    ----------
    paths : path, array, or a list of them
        Audio files, folders, or arrays of samples.
    model : Model, LabelModel or path, optional
        The default is the bundled model. A `LabelModel` lists each recording's `labels`.
    timeline : bool
        Give the start, end and label of each stretch too.
    mix : bool
        List the instruments that play together, under `instruments`: each an `instrument`, its
        `family` and a `confidence`. The instrument is None where only the family is sure. A
        timeline then has each one's own stretches, which may overlap.
    among : str or list of str, optional
        The only classes or families to choose from, such as ``"brass,woodwind,cello"``.
    output : path or list of paths
        A table, which is also a manifest, or .json; for a timeline also .txt, .png or .svg.
    sr, exclude, cache, strict, jobs, scheduler, verbose
        As in `extract`.

    Returns
    -------
    Result
        `predictions` holds an answer for each usable recording, and `skipped` the others.

    Examples
    --------
    >>> predict(demo_notes() / "piano", verbose=False)["predictions"][0]["family"]
    'piano'
    """
    sounds, unread = find_sounds(paths, sr, exclude)
    given = [output] if isinstance(output, str | os.PathLike) else output or ()
    outputs = [Path(each).expanduser() for each in given]
    for each in outputs:
        check_prediction_name(each, timeline, len(sounds))
        check_output(each, [model, BUNDLED, *(sound.file for sound in sounds)])
    opened = as_any_model(model)
    if mix and isinstance(opened, Model):
        check_can_mix(opened)
    opened, options = opened.among(among), {"timeline": timeline, "strict": strict}
    with Runner(jobs, scheduler, cache, verbose) as runner:
        if isinstance(opened, Model):
            predictions, skipped = predict_sounds(
                opened, sounds, unread, runner, mix=mix, **options
            )
        else:
            predictions, skipped = opened.answer_sounds(sounds, unread, runner, **options)
    document = {"predictions": predictions, "skipped": skipped}
    for each in outputs:
        write_predictions(document, each)
    return Result(document, prediction_sections)
