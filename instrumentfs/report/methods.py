"""`methods.md`, written from a study's own record, and the `references.bib` that it cites."""

import re
from collections.abc import Iterable, Iterator
from importlib.resources import files

from ..evaluation.models.registry import CLASSIFIERS, PROJECTIONS, classifier_title
from ..features.catalogue import FEATURE_SETS
from ..features.embeddings.naming import Embedding
from ..selection.registry import METHODS
from ..util.wording import abridged, count, printable, with_article
from .items import Results

_MARKUP = re.compile(r"[\\`*_{}\[\]<>#|$~^&@!]")
_BINS = {
    "mdl": "minimum description length, in the form that Weka uses",
    "fayyad-irani": "minimum description length, as first published",
    "quantile": "equal-frequency binning into five bins",
    "uniform": "equal-width binning into five bins",
    "none": "taking every distinct value as a level",
}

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


def paper_files(results: Results) -> dict[str, str]:
    """Each file's name and text, from what `upgrade` gives."""
    writer = _Writer(results)
    methods = writer.document()
    cited = bibliography(writer.cited, results["versions"]["instrumentfs"])
    return {"methods.md": methods, "references.bib": cited}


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


def _and_list(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


class _Writer:
    """Each section yields sentences, and "" between paragraphs."""

    def __init__(self, results: Results) -> None:
        self.results, self.data, self.settings = results, results["data"], results["settings"]
        self.noun = "note" if self.data["is_audio"] else "row"
        self.group = escaped(results["left_out"]["group"]) if results["left_out"] else ""
        self.cited: set[str] = set()

    def document(self) -> str:
        sections = {
            "Data": self._data(),
            "Features": self._features(),
            "Ranking and selection": self._selection(),
            "Confounds": self._confounds(),
            "Classifiers": self._classifiers(),
            "Validation": self._validation(),
            "Further experiments": self._further(),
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

    def _method(self, name: str) -> str:
        if name not in METHODS:
            return code(name)
        return f"{METHODS[name].title} ({code(name)}){self.cite(FOR_METHODS.get(name))}"

    def _data(self) -> Iterator[str]:
        data, classes = self.data, self.data["classes"]
        sizes = abridged((f"{escaped(name)} ({size:,})" for name, size in classes.items()), 30)
        yield (
            f"The data were {count(data['n'], self.noun)} in {count(len(classes), 'class')} of "
            f"{escaped(data['target'])}: {sizes}."
        )
        if left_out := self.results["left_out"]:
            groups = left_out["per_group"]
            sizes = abridged((f"{escaped(name)} ({x['n']:,})" for name, x in groups.items()), 20)
            yield f"The column {self.group} had {count(len(groups), 'value')}: {sizes}."
        if self.settings["split_notes"]:
            yield "Longer recordings were first split into notes."
        if data["skipped"]:
            yield f"A further {count(len(data['skipped']), 'file')} could not be used."
        if data["credit"]:
            yield escaped(data["credit"])

    def _features(self) -> Iterator[str]:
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
        known = set()
        for name in settings["features"].split("+"):
            if name in own:
                known.update(own[name])
                yield f"Our own function {code(name)} gave {abridged(map(escaped, own[name]), 20)}."
            elif name in (settings["embeddings"] or ()):
                model = Embedding.recorded(settings["embeddings"][name])
                known.update(model.columns, (f"{column}_{name}" for column in model.columns))
                yield (
                    f"The set {code(name)} holds the {model.size:,} values of "
                    f"{escaped(model.summary)}, revision {code(model.revision)}, from its own "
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
        for name, columns in (settings["joined"] or {}).items():
            known.update(columns)
            yield f"{count(len(columns), 'ready feature')} came from {code(name)}."
        if added := [name for name in names if name not in known]:
            yield f"These came from the table itself: {abridged(map(escaped, added), 20)}."
        if settings["unused_columns"]:
            yield f"These columns were not used as features: {escaped(settings['unused_columns'])}."

    def _selection(self) -> Iterator[str]:
        settings, results = self.settings, self.results
        bins = settings["discretize"] or "mdl"
        yield (
            f"The features were ranked on all {self.noun}s by information gain and gain ratio"
            f"{self.cite('quinlan1986')}, symmetric uncertainty, and recursive elimination with a "
            f"linear SVM{self.cite('guyon2002')}."
        )
        source = self.cite("fayyad1993") if bins in ("mdl", "fayyad-irani") else ""
        yield f"For the first three, numbers were discretised by {_BINS[bins]}{source}."
        if (agreement := results["source_agreement"]) and agreement["pairs"]:
            yield (
                f"Information gain was also computed within each {self.group} that holds several "
                f"classes ({abridged(map(escaped, agreement['classes']), 20)}). These rankings "
                "were compared by Spearman's correlation, and a feature was said to lead in all of "
                "them "
                f"if it had some gain, and was among the best {agreement['top']}, in each."
            )
        yield ""
        name, own = settings["select"], settings["own_selection"]
        method = self._method(name)
        if own:
            method = f"the selector {code(own)}"
        if settings["own_selection_is_criterion"]:
            method = (
                f"our own criterion {code(own)}, a function of relevance, redundancy and "
                f"conditional redundancy{self.cite('brown2009')}"
            )
        yield f"A subset of {count(len(results['selected']), 'feature')} was selected by {method}."
        if not own and name in METHODS:
            if METHODS[name].kind == "search":
                inner = "inner folds of the training rows"
                if settings["group"]:
                    inner += f" that kept each {self.group} whole"
                yield f"The search scored subsets by one nearest neighbour's accuracy in {inner}."
            elif METHODS[name].kind == "criterion" and METHODS[name].counts_levels:
                bins = settings["discretize"] or METHODS[name].discretize
                yield f"It counted on numbers discretised by {_BINS[bins]}."
        if settings["k"] == "auto":
            yield "Its size was the smallest within one standard error of the best inner score."
        if settings["search_shortlist"]:
            yield f"It saw only the best {settings['search_shortlist']} by information gain."
        yield (
            "The reported rankings and subset describe all of the data. For every accuracy, the "
            "ranking or selection was repeated on the training rows of each fold."
        )

    def _confounds(self) -> Iterator[str]:
        if not (found := self.results["confounds"]) or not found["features"]:
            return
        if found["pitch_from"] == "audio":
            yield (
                f"Each note's pitch was measured by YIN{self.cite('decheveigne2002')}, and was "
                f"clear in {count(found['n_pitched'], 'note')}."
            )
        elif found["pitch_from"]:
            yield f"Pitch was read from the table, for {count(found['n_pitched'], self.noun)}."
        if found["pitch_from"]:
            yield (
                "A feature's dependence on pitch is Spearman's correlation with it. Its mutual "
                "information with the class, alone and given the pitch, was counted on five "
                f"equal-frequency bins of the feature and {found['pitch_bands']} of the pitch, "
                "less the mean for 20 shuffles of the labels."
            )
        if found["length_from"]:
            length = "trimmed length" if found["length_from"] == "audio" else "table's duration"
            yield f"Dependence on length is Spearman's correlation with the {length}."
        if self.group:
            yield (
                f"Dependence on the {self.group} is the share of the variance of a feature's "
                f"ranks, within the classes, that the {self.group} explains, adjusted for the "
                "degrees of freedom."
            )

    def _classifiers(self) -> Iterator[str]:
        settings, own = self.settings, self.settings["own_classifiers"] or {}
        headline = settings["classifier"]
        tuned = settings["classifiers"] if settings["tune"] else []
        yield f"These classifiers were trained with scikit-learn{self.cite('pedregosa2011')}:"
        yield ""
        for name in self.results["classifiers"]["all"]:
            if name == "title":
                continue
            key, _, parameters = name.partition(":")
            if name in own or key not in CLASSIFIERS:
                yield f"- {code(own.get(name, name))}.\n"
                continue
            entry = CLASSIFIERS[key]
            words = f"{entry.title}: {entry.summary}{self.cite(FOR_CLASSIFIERS.get(key))}"
            if parameters:
                words += f", but with {code(parameters)}"
            if name in tuned:
                given = {each.lower() for each in re.findall(r"(\w+)\s*=", parameters)}
                grid = [
                    f"{code(parameter)} from {_and_list(map(str, values))}"
                    for parameter, values in entry.grid.items()
                    if parameter.lower() not in given
                ]
                words += (
                    f". In place of the defaults, three inner folds chose {', and '.join(grid)}"
                )
            yield f"- {words}.\n"
        yield ""
        yield f"The headline figures are those of the {escaped(classifier_title(headline))}."
        yield "Subsets of the features were compared with k-NN."
        yield "Features were standardised on the training rows, whose mean filled any gap."
        if own:
            yield "A pipeline, or an estimator that needs positive numbers, got them as they were."

    def _validation(self) -> Iterator[str]:
        left_out, (lead, *others) = self.results["left_out"], self.results["tests"]
        seed = escaped(self.settings["seed"])
        if lead.validation.startswith("the test rows"):
            yield f"Accuracy was measured on {escaped(lead.validation)}, with the seed {seed}."
        else:
            yield (
                f"Accuracy was estimated by cross-validation, with {escaped(lead.validation)} and "
                f"the seed {seed}, and pooled over the test folds."
            )
        for random in others:
            yield (
                f"The accuracy under {escaped(random.validation)} is given beside it. Those folds "
                f"put each {self.group} on both sides of a split, so they flatter."
            )
        if self.results["published"] and self.results["second_test"]:
            yield "The comparison with the published study uses random folds, as that study did."
        if self.data["is_audio"]:
            yield "Copies of a note were never on both sides of a split."
        yield "Balanced accuracy is the mean of the classes' own accuracies."
        wider = ""
        if left_out:
            group = with_article(self.group)
            wider = f", widened to a cluster-robust t interval where {group} was left out"
        yield f"The 95% intervals are Wilson's{self.cite('wilson1927')}{wider}."
        compared = "Feature sets were compared on the same folds by the corrected resampled t-test"
        compared += self.cite("nadeau2003")
        if "p_adjusted" not in self.results["feature_sets"]["all"]["against_all"]:
            yield f"{compared}, with no allowance for making several comparisons."
            return
        if lead.validation.startswith("the test rows"):
            compared = "Feature sets were compared on the same test rows by a paired t-test"
        yield (
            f"{compared}, whose standard error was never taken to be less than that of independent "
            f"rows. Each table's p-values were adjusted by Holm's method{self.cite('holm1979')}."
        )

    def _further(self) -> Iterator[str]:
        if not (full := self.results["full"]):
            return
        chosen, curves = full["recommended"], full["curves"]
        methods = "; ".join(map(self._method, curves["methods"]))
        across = f", on {with_article(self.group)} that it had left out," if chosen["group"] else ""
        yield (
            f"The recommended subset is the smallest from forward search{self.cite('whitney1971')} "
            f"whose inner score{across} was within one standard error of the "
            "best. It was scored by choosing again in each fold, with "
            f"{escaped(chosen['validation'])}."
        )
        yield ""
        yield f"The next experiments used {escaped(full['validation'])}."
        yield (
            f"These selection methods were compared by the accuracy of k-NN on up to "
            f"{count(max(curves['sizes']), 'feature')}, and by the stability of their picks across "
            f"the folds{self.cite('nogueira2018')}: {methods}."
        )
        yield (
            f"Brown's criterion{self.cite('brown2009')} picked "
            f"{count(full['plane']['n_features'], 'feature')} at each of "
            f"{len(full['plane']['weights']) ** 2} weightings of redundancy and synergy."
        )
        yield ""
        projections = [
            PROJECTIONS[name].title + self.cite(FOR_PROJECTIONS.get(name))
            for name in full["representations"]
            if name in PROJECTIONS
        ]
        yield f"{_and_list(projections)} were each fitted inside the folds, in place of selection."
        if sets := full["front_ends"]:
            named = [code(name) + self.cite(FOR_FEATURE_SETS.get(name)) for name in sets]
            yield f"The SVM was also tested on the same notes and folds under {_and_list(named)}."
        if full["instruments"]:
            yield "It was also trained to tell the instrument."

    def _software(self) -> Iterator[str]:
        versions = [f"{escaped(name)} {escaped(x)}" for name, x in self.results["versions"].items()]
        yield f"The study was run with instrumentfs{self.cite('instrumentfs')}."
        yield f"The versions were {_and_list(versions)}."
        if origin := self.results["provenance"]:
            yield f"The command was {code(origin['command'])}."
            yield f"The SHA-256 checksum of the data is {code(origin['data_sha256'])}."
