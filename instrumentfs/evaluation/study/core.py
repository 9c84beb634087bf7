"""The study: rankings, classifiers, feature sets and left-out sources."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sklearn import config_context

from ...data.columns import ORIGIN_COLUMNS
from ...data.dataset import Dataset
from ...data.packaged import CREDIT, demo_notes
from ...errors import collected_warnings
from ...features.definitions import STUDY_FEATURES
from ...util.invocation import short_repr
from ...util.runner import Runner
from ...util.wording import abridged, sentence
from ..checks import checked_split, study_cautions
from ..experiments import brief, paired, per_group
from ..models.registry import classifier_name, classifier_title
from ..recipes import Selection
from ..scores import add_holm
from ..selecting import STUDY_RANKERS, is_selector, method_name, pick, rank_features
from ..splits import Split, split
from ..validation import Validator
from . import plan
from .confounds import confounds, pitch_dependence, rank_within_sources, source_agreement
from .full import full_results
from .geometry import distributions
from .mistakes import worst_mistakes
from .plan import StudySettings
from .provenance import provenance
from .published import FAMILIES, published_figures


def conduct_study(
    data: Dataset, settings: StudySettings, runner: Runner, earlier: Iterable[str] = ()
) -> dict[str, Any]:
    """Every result. `warnings` holds what the checks found, and any step's or `earlier` warning."""
    with collected_warnings() as raised, config_context(transform_output="default"):
        found = checked_split(data, settings.folds, settings.seed)
        results = _results(data, found, settings, runner)
    messages = dict.fromkeys([*raised, *earlier])
    results["warnings"] = [*study_cautions(data, found), *map(sentence, messages)]
    return results


def _results(
    data: Dataset, found: Split, settings: StudySettings, runner: Runner
) -> dict[str, Any]:
    names, seed = data.names, settings.seed
    runner.workers.prepare(Validator)
    main = Validator(data, found, runner, seed)
    # These come first so that the workers find the selectors' loops already compiled.
    rankings = rank_features(
        data, STUDY_RANKERS, Selection("", discretize=settings.discretize), seed
    )
    selected = pick(data, settings.selection(len(names)), seed).picks

    random = under_random_folds(main, settings.folds)
    tested = _tested(main, settings, "Cross-validating")
    second_test = random and _tested(random, settings, "Random folds")
    mistakes = worst_mistakes(main, settings.recipes(settings.full).values(), audio=settings.audio)
    ranked = [each["feature"] for each in rankings["ig"]]
    sourced = data if found.group else data.ungrouped()
    within = rank_within_sources(sourced, settings.discretize, seed)
    confounded = confounds(sourced, rankings["ig"], runner, seed)
    origin = provenance(data, settings)
    results = {
        "data": _describe(data),
        **tested,
        "second_test": second_test,
        "left_out": random and left_out_sources(random, main, settings),
        "rankings": rankings,
        "source_rankings": within,
        "source_agreement": source_agreement(sourced, within),
        "pitch_dependence": pitch_dependence(confounded),
        "confounds": confounded,
        "distributions": distributions(data, ranked),
        "selected": selected,
        "mistakes": mistakes,
        "published": published_figures(settings.select is None and settings.k is None)
        if _is_comparable(data)
        else None,
        "full": None,
        "settings": _settings(data, found, settings),
        "versions": origin["versions"],
        "provenance": origin,
    }
    if settings.full:
        results["full"] = full_results(main, random, rankings, settings) | {"mistakes": mistakes}
    return results


def _tested(validator: Validator, settings: StudySettings, title: str) -> dict[str, Any]:
    """The classifiers and the feature sets under one split."""
    classifiers = settings.recipes(settings.full)
    best = plan.best_subsets(validator.data.names, settings.discretize)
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


def _describe(data: Dataset) -> dict[str, Any]:
    return {
        "n": len(data.labels),
        "target": data.target,
        "classes": dict(sorted(Counter(data.labels).items())),
        "features": data.names,
        "is_audio": data.is_audio,
        "labels": data.metadata.labels,
        "credit": CREDIT if data.root.resolve() == demo_notes() else None,
        "skipped": data.skipped,
    }


def _settings(data: Dataset, found: Split, settings: StudySettings) -> dict[str, Any]:
    made = data.used_spec
    selection = settings.selection(len(data.names))
    used = {*data.names, data.target, found.group, *ORIGIN_COLUMNS}
    unused = [name for name in data.rows if name not in used]
    own = {
        classifier_name(c): short_repr(c) for c in settings.classifiers if not isinstance(c, str)
    }
    method = selection.method
    return {
        "target": data.target,
        "group": found.group,
        "split": data.split_by.split if found.is_given else None,
        "folds": settings.folds,
        "seed": settings.seed,
        "full": settings.full,
        "discretize": settings.discretize,
        "keep_level": made and made.keep_level,
        "split_notes": data.has_split_notes,
        "labels": data.metadata.labels,
        "unused_columns": abridged(unused, 50) or None,
        "features": made and made.features,
        "features_version": (made and made.version) or None,
        "classifier": classifier_name(settings.classifiers[0]),
        "tune": settings.tune,
        "select": method_name(selection.method),
        "search_shortlist": selection.shortlist,
        "k": selection.n_features,
        "classifiers": [classifier_name(each) for each in settings.classifiers],
        "own_classifiers": own or None,
        "own_selection": None if isinstance(method, str) else short_repr(method),
        "own_selection_is_criterion": not (isinstance(method, str) or is_selector(method)) or None,
        "own_features": (made and made.record()["own_features"]) or None,
        "embeddings": (made and made.record().get("embeddings")) or None,
        "joined": data.metadata.joined or None,
        "feature_versions": (made and made.record()["feature_versions"]) or None,
    }


def _is_comparable(data: Dataset) -> bool:
    """Whether the published figures answer the same question, from the same features."""
    same_features = set(data.names) == {feature.name for feature in STUDY_FEATURES}
    return same_features and {name.casefold() for name in data.classes} <= set(FAMILIES)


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
    recipes = {f"{classifier_title(c)}, all {len(names)}": r for c, r in settings.recipes().items()}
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
