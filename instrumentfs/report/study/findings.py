"""The findings of a study, in a few plain sentences. Each figure is from its leading test."""

from ...evaluation.scores import SIGNIFICANT
from ...util.wording import abridged, count, with_article
from ..items import Results, show
from ..meanings import explained, meanings_of
from ..score_tables import in_words, interval_in_words, main_score, untested_of
from .features import shared_finding
from .terms import headline_title, is_measured, selection_title, with_full_name
from .trends import trend_finding


def findings(results: Results) -> list[str]:
    """A feature comes with its meaning the first time that it is named."""
    meanings, best = meanings_of(results), results["informative"][:3]
    unsaid = {name: words for name, words in meanings.items() if name not in best}
    trend = trend_finding(results, unsaid)
    found = [
        _left_out_finding(results),
        _overall_finding(results),
        _best_finding(results, best, meanings) if best or not trend else "",
        trend or shared_finding(results, unsaid),
        _confound_finding(results, "pitch", best, unsaid),
        _confound_finding(results, "length", best, unsaid),
        _full_finding(results) or _subset_finding(results),
        "" if is_measured(results) else _confusion_finding(results),
    ]
    return [sentence for sentence in found if sentence]


def _left_out_finding(results: Results) -> str:
    if not (left_out := results["left_out"]):
        return ""
    group, unseen, target = left_out["group"], left_out["unseen_classes"], results["data"]["target"]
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
    if is_measured(results):
        does = f"predicts {target} with {in_words(left_out)}"
        more = f"the mean absolute error is {show(left_out['mae'])}"
    else:
        does = f"gets the {target} right {in_words(left_out)} of the time"
        more = f"{left_out['balanced_accuracy']:.1%} with the classes weighted equally"
    return (
        f"On {where} that it was not trained on, the {with_full_name(headline_title(results))} "
        f"{does} ({interval_in_words(left_out)}; {more}). {meaning}"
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
    text = f"{setting} scores {in_words(scores)} ({interval_in_words(scores)})"
    if is_measured(results):
        error = show(scores["mae"])
        return f"{text}, with a mean absolute error of {error}. Guessing the mean would score 0."
    sizes = data["classes"].values()
    if "confusion" in scores:  # not every row need have been tested
        sizes = list(map(sum, scores["confusion"]["counts"]))
    return f"{text}. Always guessing the commonest class would score {max(sizes) / sum(sizes):.1%}."


def _best_finding(results: Results, best: list[str], meanings: dict[str, str]) -> str:
    if not best:
        about = results["data"]["target"] if is_measured(results) else "the class"
        return f"By information gain, no feature on its own says anything about {about}."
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
    if subset["p"] is not None and subset["p"] < SIGNIFICANT:
        verdict = ": a difference that chance is unlikely to explain"
    elif subset["p"] is not None:
        verdict = ": too close, or too few folds, to call"
    return (
        f"With {count(len(results['selected']), 'feature')} chosen by {selection_title(results)}, "
        f"{with_full_name('k-NN')} scores {in_words(subset['selected'])} ({lead.validation}), "
        f"against {show(main_score(subset['all']))} with all {n_features}{verdict}."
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
    if not results["full"] or is_measured(results):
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
