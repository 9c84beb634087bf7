"""The findings of a study or a comparison, in a few plain sentences.

Each figure of a study is from its leading test.
"""

from ..errors import name_skipped
from ..util.wording import abridged, count, with_article
from .feature_sections import shared_finding
from .items import PValue, Results, Setup, show
from .score_tables import untested_of
from .terms import explained, headline_title, meanings_of, selection_title, with_full_name

_SIGNIFICANT = 0.05


def findings(results: Results) -> list[str]:
    """A feature comes with its meaning the first time that it is named."""
    meanings = meanings_of(results)
    best = [each["feature"] for each in results["rankings"]["ig"][:3] if each["score"] > 0]
    unsaid = {name: words for name, words in meanings.items() if name not in best}
    found = [
        _left_out_finding(results),
        _overall_finding(results),
        _best_finding(best, meanings),
        shared_finding(results, unsaid),
        _confound_finding(results, "pitch", best, unsaid),
        _confound_finding(results, "length", best, unsaid),
        _full_finding(results) or _subset_finding(results),
        _confusion_finding(results),
    ]
    return [sentence for sentence in found if sentence]


def comparison_findings(result: Results) -> list[str]:
    """The best set, and then each set against the first."""
    sets, setup, is_measured = result["sets"], Setup.of(result), result["task"] == "regression"
    best = max(sets, key=lambda name: sets[name]["r2" if is_measured else "accuracy"])
    scores = sets[best]
    score = f"an R² of {scores['r2']:.3f}" if is_measured else f"{scores['accuracy']:.1%} right"
    found = [f"Under {setup.split}, the {setup.classifier} does best on {best}, with {score}."]
    for test in result["paired_tests"]:
        name, first, gap, p = (test[key] for key in ("set", "against", "difference", "p_adjusted"))
        size = f"{abs(gap):.3f}" if is_measured else f"{100 * abs(gap):.1f} points"
        verdict = "more than" if p < _SIGNIFICANT else "no more than"
        found.append(
            f"{name} has the same columns as {first}."
            if test["same_columns"]
            else f"{name} is {size} {'below' if gap < 0 else 'above'} {first}, which is {verdict} "
            f"chance would explain (Holm's p is {show(PValue(p))})."
        )
    if setup.is_random:
        found.append("Random folds flatter every set if rows share a player, a room or a source.")
    if untested := untested_of(result):
        found.append(untested)
    if skipped := result["skipped"]:
        found.append(f"Left out: {name_skipped(skipped)}.")
    return found


def _with_interval(scores: Results) -> str:
    low, high = scores["interval"]
    return f"(95% interval {low:.1%} to {high:.1%}"


def _left_out_finding(results: Results) -> str:
    if not (left_out := results["left_out"]):
        return ""
    group, unseen = left_out["group"], left_out["unseen_classes"]
    where = with_article(group)
    if group.casefold() == "source" and results["data"]["is_audio"]:
        where += " (a collection of recordings)"
    meaning = "That is the best guide here to how it would do elsewhere."
    if untested := untested_of(left_out):
        meaning += f" {untested}"
    elif unseen:  # tested all the same, and so counted as wrong
        meaning = (
            f"With their only {group} left out, {abridged(unseen)} could not be learnt at all."
        )
    return (
        f"On {where} that it was not trained on, "
        f"the {with_full_name(headline_title(results))} gets the {results['data']['target']} right "
        f"{left_out['accuracy']:.1%} of the time {_with_interval(left_out)}; "
        f"{left_out['balanced_accuracy']:.1%} with the classes weighted equally). {meaning}"
    )


def _overall_finding(results: Results) -> str:
    data, left_out, scores = results["data"], results["left_out"], results["tests"][-1].overall
    if left_out:
        group = left_out["group"]
        setting = f"Under random folds, which flatter it by putting each {group} on both sides, it"
    else:
        setting = (
            f"Under {results['validation']}, the {with_full_name(headline_title(results))} on all "
            f"{len(data['features']):,} features"
        )
    sizes = data["classes"].values()
    if "confusion" in scores:  # not every row need have been tested
        sizes = list(map(sum, scores["confusion"]["counts"]))
    return (
        f"{setting} scores {scores['accuracy']:.1%} {_with_interval(scores)}). Always guessing the "
        f"commonest class would score {max(sizes) / sum(sizes):.1%}."
    )


def _best_finding(best: list[str], meanings: dict[str, str]) -> str:
    if not best:
        return "By information gain, no feature on its own says anything about the class."
    names = abridged(explained(name, meanings) for name in best)
    return f"On their own, these features say the most: {names}."


def _confound_finding(results: Results, key: str, best: list[str], meanings: dict[str, str]) -> str:
    if not best or not (confounds := results["confounds"]):
        return ""
    what = "the pitch" if key == "pitch" else "the note's length"
    if mostly := confounds[f"mostly_{key}"]:
        first = explained(mostly[0], meanings)
        if len(mostly) == 1:
            return f"One of the best features, {first}, mostly follows {what}."
        return f"Of the best features, {first} and {len(mostly) - 1} more mostly follow {what}."
    names = [results["data"]["target"], *results["pitch_dependence"]]
    if key == "length" or len(names) == 1 or "pitch" in map(str.casefold, names):
        return ""
    return "None of the best features mostly follows the pitch."


def _subset_finding(results: Results) -> str:
    lead, n_features = results["tests"][0], len(results["data"]["features"])
    subset, verdict = results["subset"], ""
    if subset["p"] is not None and subset["p"] < _SIGNIFICANT:
        verdict = ": a difference that chance is unlikely to explain"
    elif subset["p"] is not None:
        verdict = ": too close, or too few folds, to call"
    return (
        f"With {count(len(results['selected']), 'feature')} chosen by {selection_title(results)}, "
        f"{with_full_name('k-NN')} scores {subset['selected']:.1%} ({lead.validation}), against "
        f"{subset['all']:.1%} with all {n_features}{verdict}."
    )


def _confusion_finding(results: Results) -> str:
    confusion = (results["left_out"] or results["overall"])["confusion"]
    classes, counts = confusion["classes"], confusion["counts"]
    cells = [(n, i, j) for i, row in enumerate(counts) for j, n in enumerate(row) if i != j]
    most, true, predicted = max(cells, default=(0, 0, 0))
    if not most:
        return ""
    setting = f" on a left-out {results['left_out']['group']}" if results["left_out"] else ""
    return (
        f"The commonest mistake{setting} is {classes[true]} taken for {classes[predicted]} "
        f"({most:,} of {sum(counts[true]):,})."
    )


def _full_finding(results: Results) -> str:
    if not results["full"]:
        return ""
    recommended = results["full"]["recommended"]
    against = ""
    if recommended["all_features"] is not None:
        against = f", against {recommended['all_features']:.1%} with all features"
    return (
        f"The recommended subset has {count(len(recommended['features']), 'feature')}. Choosing "
        f"one that way in each fold scores {recommended['accuracy']:.1%} with "
        f"{with_full_name('k-NN')} ({recommended['validation']}){against}."
    )
