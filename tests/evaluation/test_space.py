"""Timbre spaces, on sounds and ratings whose structure is known."""

import json
import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr, spearmanr, zscore

import instrumentfs as ifs
from instrumentfs.evaluation.space import fitting, statistics
from signals import RATE, tone, write

ATTACKS, TILTS = (0.03, 0.08, 0.2, 0.5), (0.3, 0.9, 1.5, 2.1)
# Each sound's place in the space that the listeners are made to hear.
PLACES = np.array([(np.log10(a), 1.2 * t) for a, t in product(ATTACKS, TILTS)])
HEARD = squareform(pdist(PLACES))
QUICK = {"jobs": 1, "verbose": False}


def held_tone(attack, tilt):
    wave = tone(220, np.arange(1.0, 16) ** -tilt, 0.8)
    return wave * np.interp(np.arange(len(wave)) / RATE, [0, attack, 0.75, 0.8], [0, 1, 1, 0])


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sounds")
    for number, each in enumerate(product(ATTACKS, TILTS)):
        write(folder / f"s{number:02}.wav", held_tone(*each))
    return folder


@pytest.fixture(scope="module")
def rated(sounds):
    return ifs.space(sounds, np.triu(HEARD), dimensions=2, **QUICK)


def test_the_space_is_the_one_that_was_heard(rated):
    assert procrustes(PLACES, rated["coordinates"])[2] < 1e-6
    np.testing.assert_allclose(pdist(rated["coordinates"]), pdist(PLACES), atol=1e-3)
    assert rated["stress"] < 1e-3 < 0.1 < rated["stress_by_dimensions"][0]
    assert max(np.diff(rated["stress_by_dimensions"])) < 1e-4


def test_the_axes_are_brightness_and_attack(rated):
    first, second = ({x["feature"]: x for x in axis} for axis in rated["axes"])
    assert abs(first["HC"]["r"]) > 0.95 > 0.001 > first["HC"]["p_adjusted"]
    assert abs(second["AttackTime"]["r"]) > 0.98 > 0.001 > second["AttackTime"]["p_adjusted"]
    assert first["AttackTime"]["p_adjusted"] > 0.9
    across = np.array(rated["coordinates"])[:, 0]
    assert first["HC"]["r"] == pytest.approx(pearsonr(across, rated["features"]["HC"])[0])


def test_the_attack_time_of_a_straight_rise(rated):
    """From 10% to 50% is 0.4 of it."""
    measured = 10 ** np.array(rated["features"]["AttackTime"])[::4]
    np.testing.assert_allclose(measured[2:], 0.4 * np.array(ATTACKS[2:]), rtol=0.05)


def test_the_fit_is_spearmans_rho_and_the_distances_ignore_the_ratings(rated, sounds):
    alone = ifs.space(sounds, **QUICK)
    assert alone["distances"] == rated["distances"]
    assert (alone["fit"], np.shape(alone["coordinates"])) == (None, (16, 3))
    fit = rated["fit"]
    assert fit["plain"] == pytest.approx(
        spearmanr(squareform(alone["distances"]), pdist(PLACES))[0]
    )
    assert fit["plain_interval"][0] < fit["plain"] < fit["plain_interval"][1]
    assert fit["fitted"] > fit["plain"] > 0.6
    assert fit["mantel_p"] == 1e-4


def test_a_named_set_gives_its_own_standardised_distance(sounds):
    def two(y, sr):
        return {"spread": y.std(), "steps": 1000 * np.diff(y).std(), "constant": 1.0}

    result = ifs.space(sounds, features=two, **QUICK)
    expected = pdist(zscore(ifs.extract(sounds, features=two, **QUICK)[["spread", "steps"]]))
    found = squareform(result["distances"])
    np.testing.assert_allclose(found, expected / np.sqrt(np.mean(expected**2)), rtol=1e-4)
    assert {x["feature"] for x in result["axes"][0]} == {"spread", "steps", "AttackTime"}


def test_non_metric_scaling_needs_only_the_order(sounds):
    bent = np.expm1(2 * HEARD)
    metric, ordinal = (
        ifs.space(sounds, bent, dimensions=2, metric=x, **QUICK) for x in (True, False)
    )
    assert ordinal["stress"] < 0.02 < 0.1 < metric["stress"]
    assert procrustes(PLACES, ordinal["coordinates"])[2] < 0.02


def test_the_orientation_does_not_depend_on_the_order_or_the_seed(sounds, tmp_path, rng):
    noisy = squareform(pdist(PLACES) + 0.3 * rng.random(120))
    order = rng.permutation(16)
    for number, old in enumerate(order):
        shutil.copy(sounds / f"s{old:02}.wav", tmp_path / f"t{number:02}.wav")
    one = ifs.space(sounds, noisy, dimensions=2, **QUICK)
    other = ifs.space(tmp_path, noisy[np.ix_(order, order)], dimensions=2, seed=5, **QUICK)
    np.testing.assert_allclose(np.array(one["coordinates"])[order], other["coordinates"], atol=0.01)


def test_a_pairs_prediction_uses_no_rating_of_its_sounds(rng):
    points = rng.normal(size=(10, 4))
    parts = np.column_stack([pdist(points[:, [n]]) for n in range(4)])
    plain, ratings = pdist(points), parts[:, 0] + 0.1 * rng.random(45)
    changed = squareform(ratings)
    changed[[2, 7]], changed[:, [2, 7]] = 9 * rng.random((2, 10)), 9 * rng.random((10, 2))
    changed = squareform(np.triu(changed, 1) + np.triu(changed, 1).T)
    before, after = (fitting.held_out_distances(plain, parts, x, 0) for x in (ratings, changed))
    assert squareform(before)[2, 7] == squareform(after)[2, 7]
    assert np.mean(before != after) > 0.9
    assert spearmanr(before, ratings)[0] > spearmanr(plain, ratings)[0] + 0.2


def test_noise_fits_at_chance_and_explains_no_axis(rng):
    fits, alarms = [], []
    for _ in range(20):
        points = rng.normal(size=(10, 8))
        parts = np.column_stack([pdist(points[:, [n]]) for n in range(8)])
        ratings = pdist(rng.normal(size=(10, 2)))
        fitted = fitting.held_out_distances(pdist(points), parts, ratings, 0)
        fits.append(spearmanr(fitted, ratings)[0])
        axes, limits = statistics.axis_features(
            rng.normal(size=(18, 3)), pd.DataFrame(rng.normal(size=(18, 44))), 0
        )
        alarms += [each[0]["p_adjusted"] < 0.05 for each in axes]
    assert abs(np.mean(fits)) < 0.1
    assert np.mean(alarms) < 0.13
    # For 44 independent features, Šidák's p of 0.00117 is a t of 3.94 on 16 degrees of freedom.
    assert limits == pytest.approx([3.94 / np.sqrt(16 + 3.94**2)] * 3, abs=0.015)


def test_the_interval_covers_the_rho_of_all_sounds(rng):
    points = rng.normal(size=(600, 3))
    heard = points + 0.7 * rng.normal(size=points.shape)
    truth, covered = spearmanr(pdist(points), pdist(heard))[0], []
    for _ in range(200):
        some = rng.choice(600, 16, replace=False)
        low, high = statistics.rho_interval(pdist(points[some]), pdist(heard[some]))
        covered.append(low < truth < high)
    assert 0.9 < np.mean(covered) < 0.995


def test_the_ceiling_is_what_a_perfect_model_would_reach(sounds, rng):
    first, second = (np.char.mod("s%02d", each) for each in np.triu_indices(16, 1))
    listeners = pdist(PLACES) + 1.5 * rng.normal(size=(8, 120))
    table = pd.concat(
        pd.DataFrame({"listener": n, "a": first, "b": second, "rating": each})
        for n, each in enumerate(listeners)
    )
    result = ifs.space(sounds, table, **QUICK)
    signal = pdist(PLACES).var()
    expected = np.sqrt(signal / (signal + 1.5**2 / 8))
    assert result["ratings"]["agreement"]["ceiling"] == pytest.approx(expected, abs=0.07)
    assert "8 listeners" in result.findings[2]


def test_a_fit_at_chance_or_below_is_the_first_finding(sounds, rated, rng):
    order = rng.permutation(16)
    for ratings, verdict in [(HEARD[np.ix_(order, order)], "chance"), (9 - HEARD, "negative")]:
        with pytest.warns(ifs.DataWarning):
            first = ifs.space(sounds, ratings, **QUICK).findings[0]
        assert all(words in first for words in (verdict, "another order", "--similarities"))
    turned = ifs.space(sounds, 9 - HEARD, similarities=True, **QUICK)
    assert turned["fit"]["plain"] == pytest.approx(rated["fit"]["plain"], abs=0.01)
    assert "order" not in turned.findings[0]


def test_a_sound_that_is_skipped_takes_its_row_with_it(sounds, tmp_path):
    folder = shutil.copytree(sounds, tmp_path / "sounds")
    write(folder / "s03.wav", np.zeros(RATE))
    with pytest.warns(ifs.DataWarning, match="s03"):
        result = ifs.space(folder, HEARD, **QUICK)
    assert result["ratings"]["matrix"] == np.delete(np.delete(HEARD, 3, 0), 3, 1).tolist()
    assert list(result.tables["sounds"]["Row"][:4]) == [1, 2, 3, 5]


def test_an_excluded_sound_may_have_been_rated_or_not(sounds):
    rest = np.delete(np.delete(HEARD, 3, 0), 3, 1)
    for ratings in (HEARD, rest):
        result = ifs.space(sounds, ratings, exclude=["s03.wav"], **QUICK)
        assert result["ratings"]["matrix"] == rest.tolist()


def test_files_that_people_sort_otherwise_get_a_warning(sounds, tmp_path):
    for number in (1, 2, 3, 4, 10):
        shutil.copy(sounds / f"s{number:02}.wav", tmp_path / f"s{number}.wav")
    with pytest.warns(ifs.DataWarning) as caught:
        result = ifs.space(tmp_path, HEARD[:5, :5], **QUICK)
    assert any("s1, s10, s2, s3, s4" in str(each.message) for each in caught)
    assert result["fit"]["fitted"] is None


def test_what_can_have_no_space_is_refused(sounds, tmp_path):
    for number in range(1001):
        (tmp_path / f"{number}.wav").write_bytes(b"never read")
    with pytest.raises(ifs.InputError, match="1,000 sounds"):
        ifs.space(tmp_path)
    with pytest.raises(ifs.InputError, match="from 3"):
        ifs.space(sorted(sounds.iterdir())[:2])
    with pytest.raises(ifs.InputError, match="--dimensions"):
        ifs.space(sorted(sounds.iterdir())[:4], dimensions=4)
    with pytest.raises(ifs.InputError, match="same features"):
        ifs.space([held_tone(0.1, 1)] * 3, sr=RATE, **QUICK)


@pytest.mark.slow
def test_the_command_writes_what_a_paper_needs(command, sounds, tmp_path):
    np.savetxt(tmp_path / "ratings.txt", HEARD)
    arguments = ("space", sounds, "--ratings", tmp_path / "ratings.txt", "-o", tmp_path / "out")
    found = command(*arguments, "--dimensions", 1, "--json").json
    assert found == json.loads((tmp_path / "out/results.json").read_bytes())
    assert [Path(each).stem for each in found["sounds"]] == [f"s{n:02}" for n in range(16)]
    methods, cited = (
        (tmp_path / "out" / x).read_text("utf-8") for x in ("methods.md", "references.bib")
    )
    assert set(re.findall(r"@\w+\{(\w+),", cited)) == set(re.findall(r"@(\w+)", methods))
    assert found["provenance"]["data_sha256"] in methods.replace(" ", "")
    assert re.search(r"16\s+s15", command(*arguments).out)
    assert {"map_1_3.pdf", "shepard.png"} <= {x.name for x in (tmp_path / "out/figures").iterdir()}
    assert "holds a space" in command("run", ifs.demo_notes(), "-o", tmp_path / "out").err


@pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")
@pytest.mark.parametrize(
    ("study", "rho"), [("Grey1977", 0.60), ("Barthet2010", 0.85), ("Patil2012_A3", 0.66)]
)
def test_published_experiments(study, rho, shared):
    """`rho` is an independent trial's, for a plain distance on `timbre44`."""
    given = shared / f"ratings/{study}/sounds", shared / f"ratings/{study}/ratings.txt"
    on_44 = ifs.space(*given, features="timbre44", **QUICK)["fit"]
    assert on_44["plain"] == pytest.approx(rho, abs=0.015)
    fit = ifs.space(*given, **QUICK)["fit"]
    assert min(fit["plain"], fit["fitted"]) > rho - 0.02
