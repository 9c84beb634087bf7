"""The findings of a timbre space. Whether the ratings make sense comes first."""

from collections.abc import Iterator

from ...evaluation.scores import SIGNIFICANT
from ...util.wording import count
from ..items import PValue, Results, show
from ..meanings import explained

_WEAK = 0.4  # rho; matrices whose rows seem to be out of order stay below it


def findings(results: Results, meanings: dict[str, str]) -> list[str]:
    if not results["fit"]:
        return [_without_ratings(results), _stress(results), *_axes(results, meanings)]
    found = [_plain(results), _fitted(results), _agreement(results), _stress(results)]
    return [*filter(None, found), *_axes(results, meanings)]


def _rho(value: float, interval: list[float] | None) -> str:
    ends = f", 95% interval {interval[0]:.2f} to {interval[1]:.2f}" if interval else ""
    return f"{value:.2f}{ends}"


def _plain(results: Results) -> str:
    fit = results["fit"]
    figures = (
        f"(Spearman's rho {_rho(fit['plain'], fit['plain_interval'])}; Mantel p "
        f"{show(PValue(fit['mantel_p']))})"
    )
    than = "the files" if results["ratings"]["by_position"] else "their names"
    order = f"the rows of the ratings are in another order than {than}"
    scale = "the ratings are similarities (give --similarities)"
    if results["settings"]["similarities"]:
        scale = "the ratings are no similarities (leave --similarities out)"
    if (fit["plain_interval"] or [0, fit["plain"]])[1] < 0:
        return (
            f"The fit is negative: sounds that are alike were rated as unlike {figures}. Most "
            f"likely {scale}; or else {order}."
        )
    if not fit["beats_chance"] and fit["plain"] > _WEAK:
        return f"There are too few sounds to tell the fit from chance {figures}."
    if not fit["beats_chance"]:
        return (
            f"The features predict these ratings no better than chance {figures}. The likely "
            f"causes are that {order}, or that {scale}."
        )
    if fit["plain"] < _WEAK:
        return (
            f"The plain distance predicts the ratings only weakly {figures}. That is not far above "
            f"chance, so check whether {order}."
        )
    text = f"The plain distance, which has seen no rating, predicts the ratings {figures}."
    is_sure = fit["plain_interval"] and fit["plain_interval"][0] > 0
    return text if is_sure else f"{text} With so few sounds, that figure is very uncertain."


def _fitted(results: Results) -> str:
    fit = results["fit"]
    if fit["fitted"] is None:
        return "There are too few sounds to fit a distance and test it on others."
    text = (
        "A distance that is fitted to the ratings, and tested with both sounds of each pair left "
        f"out, has a rho of {fit['fitted']:.2f}."
    )
    if not fit["beats_chance"]:
        return text
    low, high = fit["gain_interval"]
    verdict = (
        "better than" if low > 0 else "worse than" if high < 0 else "not clearly different from"
    )
    return f"{text} That is {verdict} the plain one."


def _agreement(results: Results) -> str:
    ratings = results["ratings"]
    if not (agreement := ratings["agreement"]):
        return ""
    text = (
        f"Half of the {ratings['listeners']:,} listeners agree with the other half at a rho of "
        f"{agreement['split_half']:.2f}"
    )
    if agreement["ceiling"] is None:
        return f"{text}, which is no agreement. Check whether some used the scale backwards."
    return f"{text}, so the ceiling for any model is about {agreement['ceiling']:.2f}."


def _without_ratings(results: Results) -> str:
    names = results["names"]
    pairs = [(d, i, j) for i, row in enumerate(results["distances"]) for j, d in enumerate(row[:i])]
    near, far = (f"{names[j]} and {names[i]}" for _, i, j in (min(pairs), max(pairs)))
    return (
        f"By predicted distance, the most alike are {near}, and the least alike {far}. No listener "
        "has rated these sounds here."
    )


def _stress(results: Results) -> str:
    size, n_sounds = results["settings"]["dimensions"], len(results["sounds"])
    text = f"In {count(size, 'dimension')}, the space has a stress of {results['stress']:.3f}"
    few = f" So few sounds fit {count(size, 'dimension')} easily." if n_sounds <= 4 * size else ""
    return f"{text}, where 0 is a perfect fit.{few}"


def _axes(results: Results, meanings: dict[str, str]) -> Iterator[str]:
    unsaid = dict(meanings)
    for number, (features, chance) in enumerate(
        zip(results["axes"], results["chance_r"], strict=True), 1
    ):
        if not features or not features[0]["r"]:
            yield f"Axis {number} is flat: the others hold all of the differences."
            continue
        name, r, p = (features[0][key] for key in ("feature", "r", "p_adjusted"))
        named, verb = explained(name, unsaid), "rises" if r > 0 else "falls"
        unsaid.pop(name, None)
        if p >= SIGNIFICANT:
            yield (
                f"No feature clearly follows axis {number}. The best is {named}, with an r of "
                f"{r:.2f}, but the best of {len(features):,} reaches {chance:.2f} by chance."
            )
        else:
            tested = f", adjusted p {show(PValue(p))}" if results["fit"] else ""
            yield f"Along axis {number}, {named} {verb} (r {r:.2f}{tested})."
