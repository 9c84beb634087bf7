"""From DATA to a feature table that knows how it was made, and to a problem."""

import os
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..features.catalogue import DEFAULT_SET, Features
from ..features.spec import FeatureSpec
from ..util.output import PathLike, check_output, protect_inputs
from ..util.runner import Runner
from ..util.wording import count
from .columns import catalogue_columns, note_names
from .copies import copy_groups
from .identifying import identify, possible_settings, unknown_set
from .joining import join, without_audio
from .listing import Listing, Opened
from .measuring import extract_table, listing_of, signatures_of
from .opening import Data, DataOptions, describe, labelled, open_data, paths_in
from .problem import Problem, Roles, make_problem, with_test_rows
from .ready_features import Ready, read_ready


class Loader:
    """Opens DATA under one set of options, and holds the workers for as long as it is open."""

    def __init__(self, **options: Any) -> None:
        self.options = DataOptions(**options)
        features = self.options.features
        self.asked = None if features is None else self.settings_of(features)
        self.default: Features = DEFAULT_SET  # what is extracted if nothing is asked for
        self.may_be_blank = False  # whether a manifest's rows may lack the target
        o = self.options
        self.runner = Runner(o.jobs, o.scheduler, o.cache, o.verbose)
        self._outputs: list[PathLike] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.runner.__exit__(*error)

    @property
    def joined_files(self) -> list[PathLike]:
        join = self.options.join
        return paths_in(list(join.values()) if isinstance(join, dict) else join)

    @cached_property
    def _ready(self) -> list[Ready]:
        options = self.options
        labels = [str(name) for name in (options.target, options.group) if name is not None]
        return [] if options.join is None else read_ready(options.join, labels)

    def refuse_join(self) -> None:
        if self._ready:
            raise InputError("a model computes its features from audio, so it takes no --join")

    def refuse_settings(self, opened: Opened, user: str) -> None:
        """A trained model has its own. But they may say what a table without a record holds."""
        asks_for_a_set = self.asked and not all(each.is_own for each in self.asked.sets)
        needs_telling = not isinstance(opened, Listing) and "feature_set" not in opened.attrs
        if (asks_for_a_set or self.options.keep_level) and not needs_telling:
            raise InputError(f"{user} has its own extraction settings; leave those options out")

    def settings_of(self, features: Features) -> FeatureSpec:
        return FeatureSpec.of(features, self.options.keep_level)

    def protect(
        self, output: PathLike, data: Data, check: Callable[..., None] = check_output
    ) -> None:
        """Refuse now an output that cannot be written, or is DATA or a file that DATA lists."""
        check(output, [*paths_in(data), *self.joined_files])
        self._outputs.append(output)

    def open(self, data: Data, *, need_labels: bool = False, want_audio: bool = False) -> Opened:
        """A listing if `data` stands for audio, and otherwise its table. No audio is read yet."""
        if any(x.paths is None for x in self._ready) and any(map(os.path.isdir, paths_in(data))):
            raise InputError(
                "a matrix is joined row by row, and the files of a folder have no order that you "
                "could know. Make its rows follow the list from instrumentfs scan, and give that "
                "list as DATA; or join a table with a path column"
            )
        opened, unexcluded = self._opened(data, self.options, need_labels, want_audio), None
        if self._ready and self.options.exclude:
            options = replace(self.options, exclude=())
            unexcluded = self._opened(data, options, need_labels, want_audio)
        (opened,) = self._joined([opened], unexcluded)
        return self._labelled(opened) if need_labels else opened

    def table(self, opened: Opened, spec: FeatureSpec | None = None) -> pd.DataFrame:
        """The table itself, or the listing's features: by `spec`, else as the options ask."""
        if not isinstance(opened, Listing):
            if spec is None:
                self._warn_of_unused_options(opened)
            return self.as_asked(opened)
        describe(opened)
        spec = spec or self.asked or self.settings_of(self.default)
        split = self.options.split_notes
        table = extract_table(
            opened, spec, self.runner, split_notes=split, strict=self.options.strict
        )
        return table

    def problem(self, data: Data, named: Sequence[str] = (), want_audio: bool = False) -> Problem:
        opened = self.open(data, need_labels=True, want_audio=want_audio)
        return self.problem_of(self.table(opened), named)

    def problem_of(self, table: pd.DataFrame, named: Sequence[str] = ()) -> Problem:
        roles = {f.name: getattr(self.options, f.name) for f in fields(Roles)}
        return make_problem(table, named, **roles)

    def with_copies(self, problem: Problem) -> Problem:
        """For a table that does not record its copies, find them from any audio at hand."""
        table = problem.table
        recorded = {name for same in table.attrs.get("copies", [[None]]) for name in same}
        if not problem.is_audio or not recorded or problem.is_test is not None:
            return problem
        if "path" in table and not recorded.isdisjoint(note_names(table)):  # else its paths changed
            return problem
        at_hand = listing_of(table)
        if missing := len(table) - (len(at_hand.rows) if at_hand else 0):
            warn(
                f"copies could not be checked in {count(missing, 'row')}: the table has no record "
                "of them, and their audio is not at hand. A re-encoded copy may be on both sides "
                "of a split; keep the table's .meta.json file, or extract it again"
            )
        if not at_hand:
            return problem
        return replace(problem, sounds=self._copy_numbers([table]))

    def problem_with_test(self, data: Data, test: Data) -> Problem:
        """One problem of two sets that are measured alike."""
        has_folder = any(map(os.path.isdir, paths_in(test)))
        options = replace(self.options, group=None, exclude=())
        if not has_folder:
            options = replace(options, layout=None, label_pattern=None)
        sets = [self._opened(data, self.options, True), self._opened(test, options, True)]
        first, second = self._joined(sets, None)
        first = self._labelled(first)
        spec = self._common_settings(first, second)
        problem = self.problem_of(self.table(first, spec))
        if isinstance(second, Listing):
            if not problem.is_audio:
                raise InputError("the test set is audio, but the table's features are not ours")
            second = self.table(labelled(second, Roles(problem.target)), spec)
        both = with_test_rows(problem, second, self.options.strict)
        if not both.is_audio:
            return both
        return replace(both, sounds=self._copy_numbers([problem.table, second]))

    def made_with(self, table: pd.DataFrame, name: str = "the table") -> FeatureSpec:
        """A table's extraction settings, with any given functions."""
        if (made := self._known_settings(table, name)) is None:
            if possible_settings(table):
                raise unknown_set(name)
            return self.settings_of(DEFAULT_SET)
        return made

    def _known_settings(self, table: pd.DataFrame, name: str) -> FeatureSpec | None:
        """By its record, or else by measuring it again, or else as the user says."""
        asked = self.asked
        made = FeatureSpec.recorded(table.attrs)
        if made is None and not (asked and any(x.is_own or x.embedding for x in asked.sets)):
            made = identify(table, name, self.runner.quiet())
        if made is None:
            return asked
        named = {each.name for each in asked.sets if not each.is_own} if asked else set()
        if not named <= set(made.columns) or self.options.keep_level > made.keep_level:
            wanted = replace(asked or made, keep_level=self.options.keep_level)
            raise InputError(f"{name} holds {made!r} features, not {wanted!r}; extract it again")
        if asked is None or self.options.features is None:
            return made
        made = made.with_functions(self.options.features)
        return made.enough_for(
            n for key in asked.columns for n in made.columns.get(key, made.names)
        )

    def _opened(
        self, data: Data, options: DataOptions, need_labels: bool, want_audio: bool = False
    ) -> Opened:
        opened = open_data(data, options, need_labels, want_audio or self.asked is not None)
        self._protect_files(opened)
        return opened

    def _joined(self, sets: list[Opened], unexcluded: Opened | None) -> list[Opened]:
        if not self._ready:
            return sets
        strict = self.options.strict
        return [
            without_audio(each, strict)
            if isinstance(each, Listing) and not (self.asked or each.has_audio)
            else each
            for each in join(self._ready, sets, unexcluded, strict)
        ]

    def _labelled(self, opened: Opened) -> Opened:
        if not isinstance(opened, Listing):
            return opened
        return labelled(opened, self.options, self.may_be_blank)

    def _protect_files(self, opened: Opened) -> None:
        for output in self._outputs if isinstance(opened, Listing) else ():
            protect_inputs(output, opened.files)

    def _common_settings(self, first: Opened, second: Opened) -> FeatureSpec | None:
        """Those of whichever set is a table of extracted features."""
        tables = {"the training table": first, "the test table": second}
        tables = {
            name: table
            for name, table in tables.items()
            if not isinstance(table, Listing)
            and ("feature_set" in table.attrs or catalogue_columns(table.columns))
        }
        known = {name: self._known_settings(table, name) for name, table in tables.items()}
        if len(known) == 2 and not any(known.values()):  # they are compared as plain tables are
            return None
        made = []
        for name, spec in known.items():
            if spec is None:
                raise unknown_set(name)
            made.append(spec.enough_for(tables[name].columns))
        if len(made) == 2 and not made[0].agrees_with(made[1], made[0].names):
            raise InputError(
                f"the training table holds {made[0]!r} features, and the test table {made[1]!r}; "
                "extract both in the same way"
            )
        if len(made) == 2:
            made[0].warn_of_changes(made[1])
        return made[0] if made else None

    def as_asked(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, without any recorded sets beside those that were asked for."""
        made, asked = FeatureSpec.recorded(table.attrs), self.asked
        if not (made and asked and set(asked.columns) < set(made.columns)):
            return table
        others = [
            n for key, names in made.columns.items() if key not in asked.columns for n in names
        ]
        return table.drop(columns=others, errors="ignore")

    def _warn_of_unused_options(self, table: pd.DataFrame) -> None:
        made, options = FeatureSpec.recorded(table.attrs), self.options
        differs = self.asked and not (made and set(self.asked.columns) <= set(made.columns))
        level, split = (table.attrs.get(key) for key in ("keep_level", "split_notes"))
        if differs or (options.keep_level and not level) or (options.split_notes and not split):
            held = f" of {made!r}" if made else ""
            warn(f"DATA is a feature table{held} already, so the extraction options do nothing")

    def _copy_numbers(self, tables: list[pd.DataFrame]) -> np.ndarray:
        """A number for each row that has a copy in any of the tables, and NaN for the others."""
        names, signatures, sets = [], dict[str, np.ndarray](), []
        for number, table in enumerate(tables):
            own = note_names(table) if "path" in table else [""] * len(table)
            names += [f"{number} {name}" for name in own]
            found = signatures_of(table, self.runner)
            signatures |= {f"{number} {name}": each for name, each in found.items()}
            if not found:
                sets += [[f"{number} {x}" for x in same] for same in table.attrs.get("copies", [])]
        heard = list(signatures)
        sets += [[heard[n] for n in x] for x in copy_groups([*signatures.values()], self.runner)]
        numbers = {name: number for number, same in enumerate(sets) for name in same}
        return pd.Series(names).map(numbers).to_numpy(np.float64)
