"""`methods.md`, written from a report's own record, and the `references.bib` that it cites."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import ClassVar

from ..evaluation.models.registry import CLASSIFIERS, REGRESSORS
from ..features.catalogue import FEATURE_SETS
from ..features.embeddings.naming import Embedding
from ..selection.registry import METHODS
from ..util.wording import MULTI_LABEL, abridged, count, printable, with_article
from .items import Results
from .meanings import design_note

_MARKUP = re.compile(r"[\\`*_{}\[\]<>#|$~^&@!]")

# Which entry of `references.bib` each part cites. Only confirmed details belong in that file.
_CITED_BY = {
    "battiti1994": "mifs",
    "breiman2001": "forest permutation",
    "brown2009": "beta-gamma",
    "brown2012": "mim if icap",
    "ding2005": "mrmr-fcd mrmr-fcq",
    "fleuret2004": "cmim",
    "guyon2002": "svm",
    "hall1999": "cfs",
    "he2005": "laplacian",
    "kira1992": "relief",
    "kirkpatrick1983": "anneal",
    "kohavi1997": "best-first",
    "kononenko1994": "relieff",
    "kursa2010": "boruta",
    "lin2006": "cife",
    "marill1963": "sbs",
    "meyer2006": "disr",
    "peng2005": "mrmr mrmr-q maxdep",
    "pudil1994": "floating",
    "quinlan1986": "ig gr",
    "siedlecki1989": "genetic",
    "tsamardinos2003": "iamb",
    "whitney1971": "sfs",
    "yang1999": "jmi",
    "yu2003": "fcbf",
}
FOR_METHODS = {name: key for key, names in _CITED_BY.items() for name in names.split()}
FOR_CLASSIFIERS = {
    "knn": "cover1967",
    "svm": "cortes1995",
    "mlp": "kingma2014",
    "forest": "breiman2001",
    "boost": "friedman2001",
}
FOR_PROJECTIONS = {"isomap": "tenenbaum2000", "ica": "hyvarinen2000", "lpp": "he2003"}
FOR_FEATURE_SETS = {
    "timbre44": "deng2008 slaney1998 decheveigne2002",
    "auditory44": "deng2008 slaney1998 decheveigne2002 vanimmerseel1992",
    "librosa": "mcfee2015",
}


def bibliography(keys: Iterable[str], version: str) -> str:
    """The BibTeX entries with these keys, in the order of the keys' names. `version` is ours."""
    text = files("instrumentfs.report").joinpath("references.bib").read_text("utf-8")
    text = text.replace("VERSION", re.sub(r"[^\w.+-]", "", version))
    entries = {each[1]: each[0] for each in re.finditer(r"@\w+\{(\w+),\n.*?\n\}\n", text, re.S)}
    return "\n".join(entries[key] for key in sorted(set(keys)))


def escaped(text: object) -> str:
    """Text that Markdown shows as it stands."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def code(text: object) -> str:
    """A code span, whatever backticks the text holds."""
    shown = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", shown)), default=0) + 1)
    return f"{fence} {shown} {fence}" if "`" in shown else f"`{shown}`"


def and_list(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def in_groups(checksum: str) -> str:
    """A code span with a space after every eight digits, at which a line may break."""
    return code(" ".join(re.findall(".{1,8}", checksum)))


class Methods(ABC):
    """A draft of the methods, from a report's own record.

    Each section yields sentences, and "" between paragraphs.
    """

    kind: ClassVar[str]

    def __init__(self, results: Results) -> None:
        self.results, self.data, self.settings = results, results["data"], results["settings"]
        self.noun = "note" if self.data["is_audio"] else "row"
        self.cited: set[str] = set()

    @abstractmethod
    def sections(self) -> dict[str, Iterable[str]]:
        """Those of this kind of report, by title."""

    def files(self) -> dict[str, str]:
        """`methods.md`, and the `references.bib` that it cites."""
        methods = self._document()
        cited = bibliography(self.cited, self.results["versions"]["instrumentfs"])
        return {"methods.md": methods, "references.bib": cited}

    def _document(self) -> str:
        sections = self.sections() | {
            "Cautions": (f"- {escaped(each)}\n" for each in self.results["warnings"]),
            "Software": self._software(),
        }
        parts = ["# Methods"]
        for title, sentences in sections.items():
            text = " ".join(each or "\n\n" for each in sentences).replace("\n \n", "\n")
            if text := re.sub(r" ?(\n+) ?", r"\1", text).strip():
                parts += [f"## {title}", text]
        return "\n\n".join(parts) + "\n"

    def cite(self, keys: str | None) -> str:
        """A citation as Pandoc reads it, with a space in front, or nothing."""
        if not keys:
            return ""
        self.cited.update(keys.split())
        return f" [{'; '.join(f'@{key}' for key in keys.split())}]"

    def _origin(self) -> Iterator[str]:
        if self.settings["split_notes"]:
            yield "Longer recordings were first split into notes."
        if skipped := self.data["skipped"]:
            yield f"A further {count(len(skipped), 'file')} could not be used."
        if self.data["credit"]:
            yield escaped(self.data["credit"])

    def _features(self, described: Iterable[str] = ()) -> Iterator[str]:
        """The caller goes on to say what the `described` ones are."""
        settings, names = self.settings, self.data["features"]
        yield f"Each {self.noun} was described by {count(len(names), 'feature')}."
        if not settings["features"]:
            given = abridged(map(escaped, names), 50)
            yield f"They were columns of the table as it was given: {given}."
            return
        level = "kept at its recorded level" if settings["keep_level"] else "scaled to a peak of 1"
        yield (
            "The sound was mixed to mono, freed of DC, resampled to 44.1 kHz, trimmed where its "
            f"envelope is below 2% of its peak, and {level}."
        )
        own, versions = settings["own_features"] or {}, settings["feature_versions"] or {}
        known = set(described)
        for name in settings["features"].split("+"):
            if name in own:
                known.update(own[name])
                yield f"Our own function {code(name)} gave {abridged(map(escaped, own[name]), 20)}."
            elif name in (settings["embeddings"] or ()):
                model = Embedding.recorded(settings["embeddings"][name])
                known.update(model.columns, (f"{column}_{name}" for column in model.columns))
                yield (
                    f"The set {code(name)} holds the {model.size:,} values of "
                    f"{escaped(model.summary)}, revision {in_groups(model.revision)}, from its own "
                    "preprocessing and pooled over time."
                )
            elif name in FEATURE_SETS:
                columns = FEATURE_SETS[name].names
                known.update(columns, (f"{column}_{name}" for column in columns))
                summary = FEATURE_SETS[name].summary.replace("the study's", "Deng and others'")
                yield (
                    f"The set {code(name)}, version "
                    f"{escaped(versions.get(name, settings['features_version']))}, holds "
                    f"{summary}{self.cite(FOR_FEATURE_SETS.get(name))}."
                )
                if note := design_note(name):
                    yield note
        for name, columns in (settings["joined"] or {}).items():
            known.update(columns)
            yield f"{count(len(columns), 'ready feature')} came from {code(name)}."
        if added := [name for name in names if name not in known]:
            yield f"These came from the table itself: {abridged(map(escaped, added), 20)}."
        if settings.get("unused_columns"):
            yield f"These columns were not used as features: {escaped(settings['unused_columns'])}."

    def _software(self) -> Iterator[str]:
        versions = [f"{escaped(name)} {escaped(x)}" for name, x in self.results["versions"].items()]
        yield f"The {self.kind} was run with instrumentfs{self.cite('instrumentfs')}."
        yield f"The versions were {and_list(versions)}."
        if origin := self.results["provenance"]:
            yield f"The command was {code(origin['command'])}."
            checksum = in_groups(origin["data_sha256"])
            yield f"Without its spaces, the SHA-256 checksum of the data is {checksum}."


class MethodsOfTest(Methods):
    """What a study and a comparison share: labelled data, classifiers and their validation."""

    @property
    def is_measured(self) -> bool:
        return self.data["task"] == "regression"

    def _method(self, name: str) -> str:
        if name not in METHODS:
            return code(name)
        return f"{METHODS[name].title} ({code(name)}){self.cite(FOR_METHODS.get(name))}"

    def _data(self, group: str | None, per_group: dict[str, int]) -> Iterator[str]:
        classes, target = self.data["classes"], escaped(self.data["target"])
        sizes = abridged((f"{escaped(name)} ({size:,})" for name, size in classes.items()), 30)
        what = f"in {count(len(classes), 'class')} of {target}"
        if self.is_measured:
            what = f"with a measured target, {target}, which lay in these bands"
        if self.data["task"] == MULTI_LABEL:
            what = f"that each had any number of these labels of {target}"
        yield f"The data were {count(self.data['n'], self.noun)} {what}: {sizes}."
        if per_group:
            sizes = abridged((f"{escaped(name)} ({n:,})" for name, n in per_group.items()), 20)
            yield f"The column {escaped(group)} had {count(len(per_group), 'value')}: {sizes}."
        yield from self._origin()

    def _classifiers(self, names: Iterable[str], *remarks: str) -> Iterator[str]:
        settings, own = self.settings, self.settings["own_classifiers"] or {}
        tuned = settings["classifiers"] if settings["tune"] else []
        entries = REGRESSORS if self.is_measured else CLASSIFIERS
        kind = "regressors" if self.is_measured else "classifiers"
        yield f"These {kind} were trained with scikit-learn{self.cite('pedregosa2011')}:"
        yield ""
        for name in names:
            key, _, parameters = name.partition(":")
            if name in own or key not in entries:
                yield f"- {code(own.get(name, name))}.\n"
                continue
            entry = entries[key]
            words = f"{entry.title}: {entry.summary}{self.cite(FOR_CLASSIFIERS.get(key))}"
            if parameters:
                words += f", but with {code(parameters)}"
            if name in tuned:
                given = {each.lower() for each in re.findall(r"(\w+)\s*=", parameters)}
                grid = [
                    f"{code(parameter)} from {and_list(map(str, values))}"
                    for parameter, values in entry.grid.items()
                    if parameter.lower() not in given
                ]
                words += (
                    f". In place of the defaults, three inner folds chose {', and '.join(grid)}"
                )
            yield f"- {words}.\n"
        yield ""
        yield from remarks
        yield "Features were standardised on the training rows, whose mean filled any gap."
        if own:
            yield "A pipeline, or an estimator that needs positive numbers, got them as they were."

    def _split(self, validation: str) -> str:
        measure = {"regression": "R²", MULTI_LABEL: "The micro F1"}.get(
            self.data["task"], "Accuracy"
        )
        seed = escaped(self.settings["seed"])
        if _is_one_test_set(validation):
            return f"{measure} was measured on {escaped(validation)}, with the seed {seed}."
        return (
            f"{measure} was estimated by cross-validation, with {escaped(validation)} and the seed "
            f"{seed}, and pooled over the test folds."
        )

    def _scores(self, group: str | None) -> Iterator[str]:
        if self.data["is_audio"]:
            yield "Copies of a note were never on both sides of a split."
        left_out = f"where {with_article(escaped(group))} was left out"
        wider = f", widened to a cluster-robust t interval {left_out}" if group else ""
        if self.is_measured:
            yield f"The 95% intervals are by the delta method on the logarithm of 1 - R²{wider}."
        elif self.data["task"] == MULTI_LABEL:
            yield (
                "Each label had a classifier of its own. Three inner folds of the training rows "
                "fitted a sigmoid to its scores, and chose its threshold by F1. The 95% intervals "
                f"are by the delta method{wider}."
            )
        else:
            yield "Balanced accuracy is the mean of the classes' own accuracies."
            yield f"The 95% intervals are Wilson's{self.cite('wilson1927')}{wider}."

    def _paired_tests(self, validation: str, is_adjusted: bool = True) -> str:
        if is_adjusted and _is_one_test_set(validation):
            test = "the same test rows by a paired t-test"
        else:
            test = f"the same folds by the corrected resampled t-test{self.cite('nadeau2003')}"
        compared = f"Feature sets were compared on {test}"
        if not is_adjusted:
            return f"{compared}, with no allowance for making several comparisons."
        return (
            f"{compared}, whose standard error was never taken to be less than that of independent "
            f"rows. Each table's p-values were adjusted by Holm's method{self.cite('holm1979')}."
        )


def _is_one_test_set(validation: str) -> bool:
    return validation.startswith("the test rows")
