"""The study's `methods.md`."""

from collections.abc import Iterable, Iterator

from ...evaluation.models.registry import PROJECTIONS, classifier_title
from ...selection.registry import METHODS
from ...util.wording import abridged, count, with_article
from ..items import Results
from ..methods import FOR_FEATURE_SETS, FOR_PROJECTIONS, MethodsOfTest, and_list, code, escaped

_BINS = {
    "mdl": "minimum description length, in the form that Weka uses",
    "fayyad-irani": "minimum description length, as first published",
    "quantile": "equal-frequency binning into five bins",
    "uniform": "equal-width binning into five bins",
    "none": "taking every distinct value as a level",
}


class StudyMethods(MethodsOfTest):
    """From what `upgrade` gives."""

    kind = "study"

    @property
    def group(self) -> str:
        return escaped(self.results["left_out"]["group"]) if self.results["left_out"] else ""

    def sections(self) -> dict[str, Iterable[str]]:
        left_out = self.results["left_out"] or {"group": None, "per_group": {}}
        sizes = {name: each["n"] for name, each in left_out["per_group"].items()}
        headline = escaped(classifier_title(self.settings["classifier"]))
        return {
            "Data": self._data(left_out["group"], sizes),
            "Features": self._features(),
            "Ranking and selection": self._selection(),
            "Confounds": self._confounds(),
            "Regressors" if self.is_measured else "Classifiers": self._classifiers(
                (name for name in self.results["classifiers"]["all"] if name != "title"),
                f"The headline figures are those of the {headline}.",
                "Subsets of the features were compared with k-NN.",
            ),
            "Validation": self._validation(left_out["group"]),
            "Further experiments": self._further(),
        }

    def _selection(self) -> Iterator[str]:
        settings, results = self.settings, self.results
        bins = settings["discretize"] or "mdl"
        ranked = f"The features were ranked on all {self.noun}s by"
        if self.is_measured:
            yield (
                f"{ranked} information gain{self.cite('quinlan1986')} and mutual information, on "
                "bins of the target, by Pearson's correlation, and by their importance in a random "
                f"forest{self.cite('breiman2001')}."
            )
        else:
            yield (
                f"{ranked} information gain and gain ratio{self.cite('quinlan1986')}, symmetric "
                f"uncertainty, and recursive elimination with a linear SVM{self.cite('guyon2002')}."
            )
        source = self.cite("fayyad1993") if bins in ("mdl", "fayyad-irani") else ""
        users = "information gain" if self.is_measured else "the first three"
        yield f"For {users}, numbers were discretised by {_BINS[bins]}{source}."
        if (agreement := results["source_agreement"]) and agreement["pairs"]:
            yield (
                f"Information gain was also computed within each {self.group} that holds several "
                f"classes ({abridged(map(escaped, agreement['classes']), 20)}). These rankings "
                "were compared by Spearman's correlation, and a feature was said to lead in all of "
                "them "
                f"if it had some gain, and was among the best {agreement['top']}, in each."
            )
        if trends := results["trends"]:
            yield f"A trend is Spearman's correlation with {escaped(self.data['target'])}."
            if trends["group"]:
                yield (
                    f"It was taken within each {escaped(trends['group'])}, and averaged with the "
                    "number of rows less one as weights."
                )
            yield (
                "Its p-value is from the normal approximation, adjusted by Holm's method"
                f"{self.cite('holm1979')}."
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
                score = "k-NN's R²" if self.is_measured else "one nearest neighbour's accuracy"
                yield f"The search scored subsets by {score} in {inner}."
            elif METHODS[name].kind == "criterion" and METHODS[name].counts_levels:
                bins = settings["discretize"] or METHODS[name].discretize
                yield f"It counted on numbers discretised by {_BINS[bins]}."
        if settings["k"] == "auto":
            yield "Its size was the smallest within one standard error of the best inner score."
        if settings["search_shortlist"]:
            yield f"It saw only the best {settings['search_shortlist']} by information gain."
        yield (
            "The reported rankings and subset describe all of the data. For every score, the "
            "ranking or selection was repeated on the training rows of each fold."
        )

    def _confounds(self) -> Iterator[str]:
        if not (found := self.results["confounds"]) or not found["features"]:
            return
        if self.is_measured:
            yield "The bands of the target stand for classes here."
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

    def _validation(self, group: str | None) -> Iterator[str]:
        lead, *others = self.results["tests"]
        yield self._split(lead.validation)
        for random in others:
            yield (
                f"The score under {escaped(random.validation)} is given beside it. Those folds "
                f"put each {self.group} on both sides of a split, so they flatter."
            )
        if self.results["published"] and self.results["second_test"]:
            yield "The comparison with the published study uses random folds, as that study did."
        yield from self._scores(group)
        any_test = self.results["feature_sets"]["all"]["against_all"]
        yield self._paired_tests(lead.validation, "p_adjusted" in any_test)

    def _further(self) -> Iterator[str]:
        if not (full := self.results["full"]):
            return
        curves = full["curves"]
        methods = "; ".join(map(self._method, curves["methods"]))
        yield f"These experiments used {escaped(full['validation'])}."
        yield (
            f"These selection methods were compared by the score of k-NN on up to "
            f"{count(max(curves['sizes']), 'feature')}, and by the stability of their picks across "
            f"the folds{self.cite('nogueira2018')}: {methods}."
        )
        if sets := full["front_ends"]:
            named = [code(name) + self.cite(FOR_FEATURE_SETS.get(name)) for name in sets]
            yield f"The SVM was also tested on the same notes and folds under {and_list(named)}."
        if full["instruments"]:
            yield "An SVM was also trained to tell the instrument."
        if not self.is_measured:
            yield from self._further_with_classes(full)

    def _further_with_classes(self, full: Results) -> Iterator[str]:
        yield (
            f"Brown's criterion{self.cite('brown2009')} picked "
            f"{count(full['plane']['n_features'], 'feature')} at each of "
            f"{len(full['plane']['weights']) ** 2} weightings of redundancy and synergy."
        )
        projections = [
            PROJECTIONS[name].title + self.cite(FOR_PROJECTIONS.get(name))
            for name in full["representations"]
            if name in PROJECTIONS
        ]
        yield f"{and_list(projections)} were each fitted inside the folds, in place of selection."
        yield ""
        chosen = full["recommended"]
        across = f", on {with_article(self.group)} that it had left out," if chosen["group"] else ""
        yield (
            f"The recommended subset is the smallest from forward search{self.cite('whitney1971')} "
            f"whose inner score{across} was within one standard error of the "
            "best. It was scored by choosing again in each fold, with "
            f"{escaped(chosen['validation'])}."
        )
