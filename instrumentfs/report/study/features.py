"""The study's sections on which features matter: overall, within each source, and beyond pitch."""

from ...util.wording import abridged, count, with_article
from ..figures import distribution_plot, ranking_plot
from ..items import ALL_ROWS, Cell, Item, Percent, Results, Section, Table, TwoDecimals, or_blank
from ..meanings import explained, meanings_of, unit_of, with_meanings
from ..score_tables import ranking_table
from .terms import is_measured

_TOP = 20
_PICTURED = 10
_MOST_LISTED = 200


def overview(results: Results) -> Section:
    """The one picture that the page opens with, unless no feature carries anything."""
    ranking = results["rankings"]["ig"]
    if not (picks := ranking[: len(results["informative"])][:_PICTURED]):
        return Section("overview", "")
    agreement, kinds = results["source_agreement"], {}
    if agreement:
        ranked = count(len(agreement["classes"]), f"ranked {agreement['group']}")
        kinds["leads"] = f"leads in the {ranked}", agreement["in_all"]
    if confounds := results["confounds"]:
        for key in ("pitch", "length"):
            kinds[key] = f"mostly {key}", confounds[f"mostly_{key}"]
    caption = f"The features that say the most about the {results['data']['target']} on their own."
    caption += " Information gain counts in bits: one bit halves the doubt."
    if len(picks) < min(_PICTURED, len(ranking)):
        caption += f" The other {len(ranking) - len(picks):,} have no gain."
    plot = ranking_plot("top_features", caption, picks, meanings_of(results), kinds)
    return Section("overview", "", items=[plot]).with_setup(ALL_ROWS)


def rankings_section(results: Results) -> Section:
    meanings, rankings = meanings_of(results), results["rankings"]
    informative = results["informative"]
    # Some methods score noise above 0, so no list is longer than that of information gain.
    size = min(_TOP, len(informative))
    top = ranking_table({name: picks[:size] for name, picks in rankings.items()})
    if size < min(_TOP, len(rankings["ig"])):
        top.note += " The lists end where information gain does."
    top.title = f"The top {count(len(top.rows), 'feature')} by each method"
    text = [
        "These rankings describe all of the data. No score rests on them: each fold ranks "
        "its own training rows."
    ]
    items: list[Item] = [
        distribution_plot(n, name, explained(name, meanings), unit_of(name), x)
        for n, (name, x) in enumerate(results["distributions"].items(), 1)
        if name in informative
    ]
    if items:
        part = f"band of {results['data']['target']}" if is_measured(results) else "class"
        text.append(
            f"The pictures show the best numeric features in each {part}. The dot is the median, "
            "the bar the middle half, and the line runs from the 5th to the 95th percentile. The "
            "less the bars overlap, the more the feature tells."
        )
    top.setup = ALL_ROWS
    section = Section("rankings", "Which features matter", text, items).with_setup(ALL_ROWS)
    if meanings:
        named = [x["feature"] for x in rankings["ig"] if x["feature"] in meanings]
        words: list[list[Cell]] = [[name, meanings[name]] for name in named]
        title = "What each feature means"
        items.append(Table("meanings", title, ["Feature", "Meaning"], words))
    items.append(top)
    if published := results["published"]:
        names = published["rankings"]
        rows: list[list[Cell]] = [
            [n, *row] for n, row in enumerate(zip(*names.values(), strict=True), 1)
        ]
        columns = ["Rank", *(name.upper() for name in names)]
        title = "The published top 20"
        items.append(Table("published_rankings", title, columns, rows, published["note"]))
    return section


def _ranked_sources(agreement: Results) -> str:
    """As in "the 3 of 9 sources"."""
    ranked = len(agreement["classes"])
    unranked = len(agreement["unranked"]) + len(agreement["without_gain"])
    total = count(ranked + unranked, agreement["group"])
    return f"the {ranked} of {total}" if unranked else f"the {total}"


def shared_finding(results: Results, meanings: dict[str, str]) -> str:
    """Which features lead in every source, or nothing if there are not two to compare."""
    agreement = results["source_agreement"]
    if not agreement or not agreement["pairs"]:
        return ""
    where = f"each of {_ranked_sources(agreement)} that can be ranked"
    if not (shared := agreement["in_all"]):
        top, ranks = agreement["top"], agreement["ranks"]
        times = {name: sum(x is not None and x <= top for x in row) for name, row in ranks.items()}
        name = max(times, key=times.__getitem__)
        return (
            f"No feature leads in {where}. The nearest is {explained(name, meanings)}, which is "
            f"among the best {top} in {times[name]} of them."
        )
    return (
        f"Within {where}, the best {agreement['top']} features include "
        f"{abridged((explained(name, meanings) for name in shared), 3)}."
    )


def sources_section(results: Results) -> Section | None:
    if not (agreement := results["source_agreement"]):
        return None
    group, sources, meanings = agreement["group"], agreement["classes"], meanings_of(results)
    text = [
        f"A feature may rank well merely because each class has its own {group}. Within "
        f"{with_article(group)} that cannot happen, so a feature that leads in all of them is a "
        "safer find."
    ]
    if agreement["unranked"]:
        text.append(
            f"These were not ranked: {abridged(agreement['unranked'], 10)}. A ranking needs "
            "several classes and more examples than classes, and at most 20 are made."
        )
    if agreement["without_gain"]:
        text.append(
            f"In {abridged(agreement['without_gain'], 10)}, no feature has any gain, perhaps for "
            "want of examples. That says nothing of their order, so it is passed over."
        )
    section = Section("sources", f"Within each {group}", text)
    if finding := shared_finding(results, {}):
        text.append(finding)
    if not sources:
        return section
    held = "; ".join(f"{name} holds {abridged(classes)}" for name, classes in sources.items())
    text.append(f"The classes may differ: {held}.")
    rows: list[list[Cell]] = [
        [name, *ranks, "yes" if name in agreement["in_all"] else ""]
        for n, (name, ranks) in enumerate(agreement["ranks"].items())
        if (n < _PICTURED and any(ranks)) or name in agreement["in_all"]
    ]
    ranks = Table(
        "source_rankings",
        f"Rank by information gain within {_ranked_sources(agreement)} that can be ranked",
        ["Feature", *sources, "Leads in all"],
        rows,
        "In order of mean rank. A blank is no gain at all.",
    )
    section.items.append(with_meanings(ranks, meanings))
    if pairs := agreement["pairs"]:
        section.items.append(
            Table(
                "source_agreement",
                "How far the rankings agree",
                ["One", "Other", "Spearman's rho", f"Shared of the best {agreement['top']}"],
                [[*each["sources"], or_blank(each["rho"]), each["shared"]] for each in pairs],
                "Rho is 1 if both put the features in the same order, and near 0 if the orders are "
                "unrelated.",
            )
        )
    return section.with_setup(ALL_ROWS)


def confounds_section(results: Results) -> Section | None:
    if not (found := results["confounds"]):
        return None
    features, is_audio = found["features"], results["data"]["is_audio"]
    group = results["left_out"]["group"] if results["left_out"] else "source"
    titles = {
        "pitch": "Rho with pitch",
        "length": "Rho with length",
        "source": f"Due to {group}",
        "bits": "Bits",
        "bits_given_pitch": "Bits, pitch known",
    }
    keys = [key for key in titles if any(each.get(key) is not None for each in features.values())]
    if not (keys or is_audio):
        return None
    text = ["A confound is something that a feature follows, other than the target itself."]
    if is_measured(results):
        text.append("Each fifth of the target counts as a class here.")
    if found["pitch_from"] == "audio":
        share = f"{found['n_pitched']:,} of the {results['data']['n']:,} notes"
        text.append(f"Pitch was measured from the audio, and is clear in {share}.")
    elif found["pitch_from"]:
        text.append(f"Pitch is from the table's own column, in {count(found['n_pitched'], 'row')}.")
    elif is_audio:
        text.append(f"Pitch is missing here, because {found['why_no_pitch']}.")
    section = Section("confounds", "What else the features follow", [" ".join(text)])
    if not keys:
        return section
    notes = {
        "Rho is Spearman's rank correlation: near 1 or -1, the feature says little more than "
        "that.": {"pitch", "length"},
        f"Due to {group} is the share of the variation within a class that the {group} explains.": {
            "source"
        },
        "Bits are what the feature tells about the class, alone and among examples of like pitch. "
        "They can rise, where pitch was hiding a difference.": {"bits"},
    }
    note = " ".join(words for words, users in notes.items() if users.intersection(keys))
    rows: list[list[Cell]] = [
        [name, *(or_blank(each[key], Percent if key == "source" else TwoDecimals) for key in keys)]
        for name, each in features.items()
    ]
    columns = ["Feature", *(titles[key] for key in keys)]
    title = "The best features and their confounds"
    if best := [row for row in rows[:_PICTURED] if row[0] in results["informative"]]:
        table = Table("confounds", title, columns, best, note)
        section.items.append(with_meanings(table, meanings_of(results)))
    if len(rows) > len(best):
        title = f"The confounds of {count(len(rows[:_MOST_LISTED]), 'feature')}"
        section.items.append(
            Table("all_confounds", title, columns, rows[:_MOST_LISTED], note, folded=True)
        )
    return section.with_setup(ALL_ROWS)
