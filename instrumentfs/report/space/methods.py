"""The `methods.md` of a timbre space."""

from collections.abc import Iterable, Iterator

from ...evaluation.space.fitting import MOST_GROUPS
from ...evaluation.space.statistics import n_shuffles
from ...features.catalogue import ATTACK_TIME
from ...util.wording import abridged, count
from ..methods import Methods, code, escaped


class SpaceMethods(Methods):
    kind = "analysis"

    def sections(self) -> dict[str, Iterable[str]]:
        return {
            "Sounds and ratings": self._data(),
            "Features": self._tried(),
            "The plain distance": self._distance(),
            "Scaling": self._scaling(),
            "The axes": self._axes(),
            "Predicting the ratings": self._fit() if self.results["fit"] else (),
        }

    def _data(self) -> Iterator[str]:
        names, ratings = self.results["names"], self.results["ratings"]
        yield f"There were {count(len(names), 'sound')}: {abridged(map(escaped, names), 30)}."
        yield from self._origin()
        if not ratings:
            yield "No ratings were used."
            return
        if ratings["by_position"]:
            among = ", with those that could not be used in their places" * bool(
                self.data["skipped"]
            )
            yield f"The rows of the ratings were taken to follow the sorted file names{among}."
        if self.settings["similarities"]:
            yield "They were similarities, and their scale was reversed."
        over = f", and then over {ratings['listeners']:,} listeners" * (ratings["listeners"] > 1)
        yield f"A pair's ratings were averaged over both orders and any repeats{over}."
        if ratings["agreement"]:
            yield (
                "Agreement is the mean Spearman's correlation between the means of two random "
                "halves of the listeners, over 100 splits. The ceiling is the root of that "
                "correlation after the Spearman-Brown correction."
            )

    def _tried(self) -> Iterator[str]:
        yield from self._features([ATTACK_TIME.name])
        yield (
            f"{code(ATTACK_TIME.name)} is the logarithm of the time in which the envelope (root "
            "mean square over 25 ms) first rises from 10% to 50% of its peak."
        )

    def _distance(self) -> Iterator[str]:
        if self.settings["distance"] == "features":
            yield (
                "The distance between two sounds was Euclidean, on "
                f"{code(self.settings['features'])} standardised over the sounds, and was scaled "
                "to a mean square of 1."
            )
            return
        yield (
            "The distance between two sounds was the mean of three Euclidean distances, each "
            "scaled to a mean square of 1. The first was on the set `broad`. The second was on the "
            "vectors by which the software's bundled networks find similar sounds. The third was "
            "on six descriptors of the kinds that explain published "
            f"spaces{self.cite('mcadams1995')}: `AttackTime`, `HD`, `HV`, and the logarithms of "
            "`TC`, `HC` and `CentroidM`. Features were standardised over the sounds. No weight was "
            "fitted to any ratings."
        )

    def _scaling(self) -> Iterator[str]:
        source = "mean ratings" if self.results["fit"] else "distances"
        yield (
            f"The {source} were placed in {count(self.settings['dimensions'], 'dimension')} by "
            f"{'metric' if self.settings['metric'] else 'non-metric'} multidimensional scaling, "
            f"with the SMACOF algorithm of scikit-learn{self.cite('pedregosa2011')}. Stress is "
            f"Kruskal's stress-1{self.cite('kruskal1964')}. The solution was rotated to its "
            "principal axes, and each was given the sign that makes its skewness positive."
        )

    def _axes(self) -> Iterator[str]:
        yield (
            "Each feature was compared with each axis by Pearson's correlation. Its adjusted "
            f"p-value is the share of {n_shuffles(self.data['n']):,} shuffles of the sounds, with "
            f"the seed {self.settings['seed']}, in which any feature followed that axis as "
            "closely."
        )
        if not self.results["fit"]:
            yield "The axes themselves came from features, so these values only describe the map."

    def _fit(self) -> Iterator[str]:
        yield (
            "Distances were compared with the mean ratings by Spearman's correlation over the "
            f"pairs. The plain distance had a one-sided Mantel test{self.cite('mantel1967')}, of "
            f"{n_shuffles(self.data['n']):,} shuffles. The 95% intervals are from a jackknife that "
            "left out one sound at a time, on Fisher's z."
        )
        if self.results["fit"]["fitted"] is None:
            return
        yield ""
        left_out = "its two sounds"
        if self.data["n"] > MOST_GROUPS:
            left_out = f"the groups of its two sounds, of {MOST_GROUPS} random ones,"
        yield (
            "The fitted distance adds to the plain one a ridge regression on the differences in "
            "the features. Seven penalties were averaged by their likelihood in five inner folds "
            "of sounds, with a prior that favours the strong ones. To predict a pair, it was "
            f"fitted with {left_out} left out, together with every rating of them. The "
            "standardisation, which uses no rating, was over all sounds."
        )
