"""The page of a timbre space."""

import numpy as np

from ...evaluation.scores import SIGNIFICANT
from ...features.catalogue import ATTACK_TIME
from ...util.wording import count
from ..figures import label
from ..items import (
    Cell,
    Interval,
    Item,
    Page,
    PValue,
    Results,
    Section,
    Table,
    ThreeDecimals,
    TwoDecimals,
    or_blank,
)
from ..meanings import explained, meanings_of, unit_of, with_meanings
from ..record_sections import data_section, repeating_section, warnings_section
from .figures import axis_plot, fit_plot, shepard_plot, sound_map, stress_plot
from .findings import findings

_LISTED = 5  # features for each axis
_MOST_LISTED = 200
_LONG_TABLE = 30  # rows
_WIDEST_MATRIX = 30
_REPEATING = (
    "No weight of the plain distance was fitted to ratings. The checksum is of the features that "
    "were tried, and of any ratings."
)


def space_page(results: Results) -> Page:
    meanings = meanings_of(results) | {ATTACK_TIME.name: ATTACK_TIME.meaning}
    titles = [_axis_title(number, each) for number, each in enumerate(results["axes"], 1)]
    maps = [sound_map(results, (0, n), titles) for n in range(1, max(len(titles), 2))]
    sections = [
        Section("overview", "", items=[maps[0]]),
        warnings_section(results),
        _sounds(results),
        _scaling(results, [*maps[1:]]),
        _axes(results, meanings),
        _fit(results) if results["fit"] else None,
        data_section(results, *_matrices(results)),
        repeating_section(results, results["settings"], _REPEATING),
    ]
    sizes = [count(len(results["sounds"]), "sound"), count(len(titles), "dimension")]
    if (ratings := results["ratings"]) and ratings["listeners"] > 1:
        sizes.append(count(ratings["listeners"], "listener"))
    return Page(
        f"A timbre space from {'ratings' if ratings else 'predicted distances'}",
        " · ".join(sizes),
        findings(results, meanings),
        [section for section in sections if section],
        meanings,
    )


def _axis_title(number: int, features: list[Results]) -> str:
    if not features or (best := features[0])["p_adjusted"] >= SIGNIFICANT:
        return f"Axis {number}"
    return f"Axis {number} ({label(best['feature'], 20)} {'rises' if best['r'] > 0 else 'falls'})"


def _sounds(results: Results) -> Section:
    names, distances = results["names"], np.array(results["distances"])
    np.fill_diagonal(distances, np.inf)
    rows: list[list[Cell]] = [
        [results["rows"][n], names[n], *map(TwoDecimals, place), names[distances[n].argmin()]]
        for n, place in enumerate(results["coordinates"])
    ]
    columns = ["Row", "Sound", *(f"Axis {n + 1}" for n in range(len(results["axes"]))), "Nearest"]
    note = "Nearest is by the predicted distance."
    if results["ratings"] and results["ratings"]["by_position"]:
        note = f"The ratings have no names, so their rows were taken to be in this order. {note}"
    table = Table("sounds", "The sounds, in order", columns, rows, note, len(rows) > _LONG_TABLE)
    return Section("sounds", "The sounds", items=[table])


def _scaling(results: Results, maps: list[Item]) -> Section:
    follows = "are proportional to" if results["settings"]["metric"] else "have the same order as"
    text = (
        f"Scaling places the sounds so that their distances {follows} the "
        f"{'ratings' if results['fit'] else 'predicted ones'}, as nearly as it can. Stress is what "
        "is left over, and 0 is a perfect fit. The space has no axes of its own, so it is turned "
        "until the first is the longest. Where two are about equally long, a direction between "
        "them may mean more than either."
    )
    rows: list[list[Cell]] = [
        [size, ThreeDecimals(each)] for size, each in enumerate(results["stress_by_dimensions"], 1)
    ]
    table = Table("stress", "Stress by dimensions", ["Dimensions", "Stress"], rows, folded=True)
    items = [*maps, stress_plot(results), shepard_plot(results), table]
    return Section("scaling", "The space", [text], items)


def _axes(results: Results, meanings: dict[str, str]) -> Section:
    axes, chance = results["axes"], results["chance_r"]
    text = (
        f"Each of {count(len(axes[0]), 'feature')} was correlated with each axis. With the sounds "
        f"shuffled, the best of them passes an r of {max(chance):.2f} one time in twenty, and the "
        "adjusted p allows for that."
    )
    if not results["fit"]:
        text += " These axes come from features too, so they describe the map, and test nothing."

    def table(name: str, title: str, most: int) -> Table:
        rows: list[list[Cell]] = [
            [number, x["feature"], TwoDecimals(x["r"]), PValue(x["p_adjusted"])]
            for number, features in enumerate(axes, 1)
            for x in features[:most]
            if x["r"]
        ]
        note = "r is Pearson's correlation. The adjusted p allows for trying every feature."
        return Table(name, title, ["Axis", "Feature", "r", "Adjusted p"], rows, note)

    items: list[Item] = [
        axis_plot(results, n, explained(name, meanings), _unit(name))
        for n, features in enumerate(axes)
        for name in [x["feature"] for x in features[:1] if x["p_adjusted"] < SIGNIFICANT]
    ]
    every = table("all_axes", "More features", _MOST_LISTED)
    every.folded = True
    items += [
        with_meanings(table("axes", "The features nearest to each axis", _LISTED), meanings),
        every,
    ]
    return Section("axes", "What the axes mean", [text], items)


def _unit(name: str) -> str:
    return ATTACK_TIME.unit if name == ATTACK_TIME.name else unit_of(name)


def _fit(results: Results) -> Section:
    fit, agreement = results["fit"], results["ratings"]["agreement"]
    titles = {"plain": "Plain distance", "fitted": "Fitted, with both sounds left out"}
    rows: list[list[Cell]] = [
        [
            title,
            TwoDecimals(fit[key]),
            Interval(*map(TwoDecimals, ends)) if (ends := fit[f"{key}_interval"]) else None,
            PValue(fit["mantel_p"]) if key == "plain" else None,
        ]
        for key, title in titles.items()
        if fit[key] is not None
    ]
    note = (
        "The intervals and the Mantel test count sounds and not pairs, which are not independent."
    )
    table = Table(
        "fit",
        "Spearman's rho with the ratings",
        ["Predictor", "Rho", "95% interval", "Mantel p"],
        rows,
        note,
    )
    if agreement:
        for key, title in (
            ("split_half", "One half of the listeners, of the other"),
            ("ceiling", "The ceiling"),
        ):
            table.add_reference_row([title, or_blank(agreement[key]), None, None])
    text = (
        "The plain distance has seen no rating. The fitted one gives some features more weight and "
        "others less. It is scored only on pairs of which neither sound was in any pair that it "
        "learnt from, since a score on the fitted pairs would flatter it."
    )
    return Section("fit", "How well features predict the ratings", [text], [table, fit_plot(fit)])


def _matrices(results: Results) -> list[Table]:
    """Larger ones would fit no page, and are in `results.json`."""
    if len(names := results["names"]) > _WIDEST_MATRIX:
        return []
    matrices = {"distances": ("The predicted distances", results["distances"])}
    if results["ratings"]:
        matrices["ratings"] = (
            "The mean dissimilarities, as they were read",
            results["ratings"]["matrix"],
        )
    return [
        Table(
            key,
            title,
            ["Sound", *map(str, results["rows"])],
            [[name, *map(TwoDecimals, row)] for name, row in zip(names, matrix, strict=True)],
            "The columns are the same sounds, by their rows.",
            folded=True,
        )
        for key, (title, matrix) in matrices.items()
    ]
