"""The study: rankings, classifiers, feature sets and left-out sources."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sklearn import config_context

from ...data.dataset import Dataset
from ...errors import collected_warnings
from ...features.definitions import STUDY_FEATURES
from ...util.invocation import short_repr
from ...util.runner import Runner
from ..checks import checked_split
from ..experiments import brief, paired, per_group
from ..models.registry import classifier_title
from ..recipes import Selection, sample_rows
from ..record import record_of_test
from ..scores import add_holm
from ..selecting import (
    MEASURED_RANKERS,
    STUDY_RANKERS,
    is_selector,
    method_name,
    pick,
    rank_features,
)
from ..splits import Split, split
from ..trends import trends
from ..validation import Validator
from . import plan
from .confounds import confounds, pitch_dependence, rank_within_sources, source_agreement
from .full import full_results
from .geometry import distributions
from .mistakes import commonest_mistakes, largest_errors
from .plan import StudySettings
from .published import FAMILIES, published_figures

_MOST_POINTS = 2_000


def conduct_study(
    data: Dataset, settings: StudySettings, runner: Runner, earlier: Iterable[str] = ()
) -> dict[str, Any]:
    """Every result. `warnings` holds what the checks found, and any step's or `earlier` warning."""
    with collected_warnings() as raised, config_context(transform_output="default"):
        found = checked_split(data, settings.folds, settings.seed)
        results = _results(data, found, settings, runner)
    own, warnings = _settings(data, settings), [*raised, *earlier]
    return results | record_of_test(
        data, found, settings.classifiers, settings.command, own, warnings
    )


def _results(
    data: Dataset, found: Split, settings: StudySettings, runner: Runner
) -> dict[str, Any]:
    seed, rankers = (
        settings.seed,
        MEASURED_RANKERS if data.is_regression else STUDY_RANKERS[1:],
    )
    runner.workers.prepare(Validator)
    main = Validator(data, found, runner, seed)
    # These come first so that the workers find the selectors' loops already compiled.
    rankings = {"ig": pick(data, plan.gain_ranking(data, settings.discretize), seed).picks}
    rankings |= rank_features(data, rankers, Selection("", discretize=settings.discretize), seed)
    selected = pick(data, settings.selection(data), seed).picks

    random = under_random_folds(main, settings.folds)
    tested = _tested(main, settings, "Cross-validating")
    second_test = random and _tested(random, settings, "Random folds")
    if data.is_regression:
        mistakes = largest_errors(main, settings.headline, audio=settings.audio)
    else:
        recipes = settings.recipes(data, settings.full).values()
        mistakes = commonest_mistakes(main, recipes, audio=settings.audio)
    ranked = [each["feature"] for each in rankings["ig"]]
    best = [each["feature"] for each in rankings["ig"] if each["score"] > 0]
    sourced = data if found.group else data.ungrouped()
    within = rank_within_sources(sourced, settings.discretize, seed)
    confounded = confounds(sourced, ranked, best, runner, seed)
    results = {
        **tested,
        "second_test": second_test,
        "left_out": random and left_out_sources(random, main, settings),
        "rankings": rankings,
        "source_rankings": within,
        "source_agreement": source_agreement(sourced, within),
        "trends": trends(sourced),
        "pitch_dependence": pitch_dependence(confounded),
        "confounds": confounded,
        "distributions": distributions(data, best),
        "selected": selected,
        "mistakes": mistakes,
        "predictions": _predictions(main, settings) if data.is_regression else None,
        "published": published_figures(settings.select is None and settings.k is None)
        if _is_comparable(data)
        else None,
        "full": None,
    }
    if settings.full:
        results["full"] = full_results(main, random, best, settings) | {"mistakes": mistakes}
    return results


def _predictions(main: Validator, settings: StudySettings) -> dict[str, list[float]]:
    """A measured target beside its predictions, for a sample of the tested rows."""
    outcome = main.outcome(settings.headline)
    truth = main.data.labels[outcome.rows]
    shown = sample_rows(truth, _MOST_POINTS, main.seed)
    return {"true": truth[shown].tolist(), "predicted": outcome.predicted[shown].tolist()}


def _tested(validator: Validator, settings: StudySettings, title: str) -> dict[str, Any]:
    """The classifiers and the feature sets under one split."""
    classifiers = settings.recipes(validator.data, settings.full)
    best = plan.best_subsets(validator.data, settings.discretize)
    sets = plan.feature_sets(validator.data, settings)
    by_classifier = [subset.by(each) for subset in best.values() for each in classifiers.values()]
    validator.run([*by_classifier, *(subset.recipe for subset in sets.values())], title)
    tests = {key: paired(validator, x.recipe, sets["all"].recipe) for key, x in sets.items()}
    add_holm([test for key, test in tests.items() if key != "all"])
    return {
        "validation": validator.split.how,
        "untested": list(validator.split.untested),
        "overall": validator.scores(settings.headline),
        "classifiers": {
            key: {"title": subset.title}
            | {name: brief(validator.scores(subset.by(c))) for name, c in classifiers.items()}
            for key, subset in best.items()
        },
        "feature_sets": {
            key: {
                "title": subset.title,
                **brief(validator.scores(subset.recipe)),
                "against_all": {"p_adjusted": 1.0} | tests[key],
            }
            for key, subset in sets.items()
        },
    }


def _settings(data: Dataset, settings: StudySettings) -> dict[str, Any]:
    selection = settings.selection(data)
    method = selection.method
    return {
        "folds": settings.folds,
        "seed": settings.seed,
        "full": settings.full,
        "discretize": settings.discretize,
        "tune": settings.tune,
        "select": method_name(method),
        "search_shortlist": selection.shortlist,
        "k": selection.n_features,
        "own_selection": None if isinstance(method, str) else short_repr(method),
        "own_selection_is_criterion": not (isinstance(method, str) or is_selector(method)) or None,
    }


def _is_comparable(data: Dataset) -> bool:
    """Whether the published figures answer the same question, from the same features."""
    same_features = set(data.names) == {feature.name for feature in STUDY_FEATURES}
    return same_features and {str(name).casefold() for name in data.classes} <= set(FAMILIES)


def under_random_folds(main: Validator, n_folds: int) -> Validator | None:
    """The flattering test that stands beside one which leaves groups out."""
    if not main.split.group or main.split.is_given:
        return None
    data = main.data.ungrouped()
    found = split(data.origins, n_folds, main.seed)
    # The report names it as flattering wherever it is shown.
    return replace(main, data=data, split=found._replace(mixes_recordings=False))


def left_out_sources(
    random: Validator, grouped: Validator, settings: StudySettings
) -> dict[str, Any]:
    """The headline classifier's scores in full, and the other recipes' in brief."""
    names = grouped.data.names
    selected = plan.feature_sets(grouped.data, settings)["selected"]
    usual = settings.recipes(grouped.data)
    recipes = {f"{classifier_title(name)}, all {len(names)}": x for name, x in usual.items()}
    recipes[f"k-NN, {selected.title.lower()}"] = selected.recipe
    default = settings.headline
    return {
        **grouped.split.summary,
        **grouped.scores(default),
        "random": brief(random.scores(default)),
        "per_group": per_group(grouped, default),
        "models": {
            title: {"left_out": brief(grouped.scores(each)), "random": brief(random.scores(each))}
            for title, each in recipes.items()
        },
    }
