"""The study's section on how features rise and fall with an ordered or a measured target."""

from ...evaluation.scores import SIGNIFICANT
from ...util.wording import abridged, count
from ..figures import trend_plot
from ..items import ALL_ROWS, Cell, Item, PValue, Results, Section, Table, TwoDecimals, or_blank
from ..meanings import explained, meanings_of, unit_of, with_meanings
from .terms import is_measured

_LISTED, _MOST_LISTED = 10, 200


def trend_finding(results: Results, meanings: dict[str, str]) -> str:
    """The steadiest trend, if chance would not explain it."""
    if not (trends := results["trends"]) or not (real := _real(trends)):
        return ""
    name = next(iter(real))
    found, n_groups = real[name], len(trends["groups"])
    verb, target = "rises" if found["rho"] > 0 else "falls", results["data"]["target"]
    text = f"{explained(name, meanings)} {verb} with the {target}"
    if n_groups < 2:
        return f"{text} (Spearman's rho {found['rho']:.2f})."
    share = "all" if found["agreeing"] == n_groups else f"{found['agreeing']} of the"
    text += f" within {share} {count(n_groups, trends['group'])} (mean rho {found['rho']:.2f})."
    if others := [x for x in real if x != name and real[x]["agreeing"] == n_groups]:
        text += f" A trend holds in all of them for {count(len(others), 'other feature')} too."
    return text


def trends_section(results: Results) -> Section | None:
    if not (trends := results["trends"]) or not trends["features"]:
        return None
    group, target, meanings = trends["group"], results["data"]["target"], meanings_of(results)
    text = [
        f"Spearman's rho is 1 if a feature always rises with the {target}, and -1 if it always "
        "falls."
    ]
    if not is_measured(results):
        text.append(f"The order is {abridged(trends['levels'], 12)}.")
    if group:
        text.append(
            f"It is taken within each {group}, so that differences between them can neither hide a "
            "trend nor make one."
        )
    if group and trends["without_trend"]:
        text.append(
            f"These have few examples, or one {target}: {abridged(trends['without_trend'], 10)}."
        )
    if not (real := _real(trends)):
        text.append("No feature has a trend that chance would not explain.")
    items: list[Item] = [
        trend_plot(n, name, explained(name, meanings), unit_of(name), target, trends)
        for n, name in enumerate((name for name in trends["medians"] if name in real), 1)
    ]
    groups = list(next(iter(trends["features"].values()))["within"])
    columns = ["Feature", "Mean rho" if group else "Rho", "Holm's p", *groups]
    rows: list[list[Cell]] = [
        [name, TwoDecimals(x["rho"]), PValue(x["p_adjusted"]), *map(or_blank, x["within"].values())]
        for name, x in trends["features"].items()
    ]
    note = "Holm's p allows for trying every feature, and takes the examples to be independent."
    if not group and trends["without_trend"]:
        note = f"No group holds more than one {target}, so Holm's p counts groups and not examples."
    if len(groups) < len(trends["groups"]):
        note += f" The largest {len(groups)} of {count(len(trends['groups']), group)} are shown."
    if strongest := [row for row in rows if row[0] in real][:_LISTED]:
        table = Table("trends", "The steadiest trends", columns, strongest, note)
        items.append(with_meanings(table, meanings))
    if len(rows) > len(strongest):
        title = f"The trends of {count(len(rows[:_MOST_LISTED]), 'feature')}"
        items.append(Table("all_trends", title, columns, rows[:_MOST_LISTED], note, folded=True))
    title = f"Trends within each {group}" if group else "Trends"
    return Section("trends", title, [" ".join(text)], items).with_setup(ALL_ROWS)


def _real(trends: Results) -> Results:
    return {name: x for name, x in trends["features"].items() if x["p_adjusted"] < SIGNIFICANT}
