"""Tempo, key and loudness in `find`, `similar`, `sort`, `audit` and a table of predictions."""

import os
import shutil
import struct
from pathlib import Path

import pandas as pd
import pytest

import instrumentfs as ifs
from signals import beat, played, with_chunk, write

BEATS, RIFFS = ["beat119", "beat120", "beat92"], ["riff_a128", "riff_e120", "riff_g100"]


def stems(entries):
    return [Path(each["path"]).stem for each in entries]


def cells(entries, *names):
    return {Path(x["path"]).stem: tuple(x[name] for name in names) for x in entries}


@pytest.mark.parametrize(
    ("filters", "wanted"),
    [
        ({"bpm": 120}, ["beat120", "riff_e120"]),
        ({"bpm": "119 - 128"}, ["beat119", "beat120", "riff_a128", "riff_e120"]),
        ({"bpm": (200, 180)}, []),
        ({"bpm": (200, 180), "half_double": True}, ["beat92", "riff_g100"]),
        ({"key": "Am"}, ["chord_a", "riff_a128"]),
        ({"key": "8A", "compatible": True}, ["chord_a", "chord_c", "riff_a128", "riff_e120"]),
        ({"key": "a minor", "bpm": "128", "classes": "Loops"}, ["riff_a128"]),
        ({"key": "none", "classes": ["loop"]}, BEATS),
        ({"key": "C,Gm"}, ["chord_c", "riff_g100"]),
        ({"pitch": "g4-c5"}, ["note"]),
        ({"classes": ["drums"]}, ["kick"]),
        ({"max_length": 1}, ["kick"]),
        ({"max_loudness": -30}, ["chord_c"]),
        ({"min_length": 1, "max_length": 2, "min_loudness": -30}, ["chord_a", "note"]),
    ],
)
def test_filters(filters, wanted, crate):
    assert stems(ifs.find(crate, **filters)["sounds"]) == wanted
    matches = ifs.similar((played(50), 44_100), crate, 20, **filters)["matches"][0]["similar"]
    assert sorted(stems(matches)) == wanted


def test_what_has_no_value_comes_last(crate):
    def found(column, **options):
        return [x[column] for x in ifs.find(crate, sort=column.upper(), **options)["sounds"]]

    assert found("bpm") == [92, 100, 119, 120, 120, 128, *[None] * 4]
    assert found("bpm", reverse=True) == [128, 120, 120, 119, 100, 92, *[None] * 4]
    assert found("key")[:5] == ["C major", "E minor", "G minor", "A minor", "A minor"]
    assert found("loudness") == sorted(found("loudness"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--bpm fast", "--bpm takes"),
        ("--bpm 1-2-3", "--bpm takes"),
        ("--key H", "--key takes"),
        ("--key same", "use similar"),
        ("--compatible", "needs --key"),
        ("--half-double", "needs --bpm"),
        ("--sort colour", "--sort takes"),
        ("--class wobble", "no class is called"),
        ("--min-loudness -9 --max-loudness -20", "must not be above"),
        ("--paths --json", "not both"),
    ],
)
def test_a_bad_filter_is_refused_before_any_sound_is_read(words, cause, command, tmp_path):
    (tmp_path / "a.wav").write_text("no sound")
    assert cause in command("find", tmp_path, *words.split()).err


def test_a_table_json_or_paths(crate, command, tmp_path):
    words = "find", crate, "--bpm", "120-130", "--key", "Am"
    assert command(*words).out.splitlines()[3].split()[1:5] == ["loop", "128", "A", "minor"]
    assert command(*words, "--paths").out == f"{crate / 'riff_a128.wav'}\n"
    (sound,) = command(*words, "--json", "-o", tmp_path / "found.csv").json["sounds"]
    assert (sound["type"], sound["seconds"]) == ("loop", pytest.approx(3.75, abs=0.001))
    assert stems(ifs.find(tmp_path / "found.csv")["sounds"]) == ["riff_a128"]
    assert "No sound passes" in command("find", crate, "--bpm", "60").out


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_line_break_in_a_name_does_not_reach_a_pipe(crate, command, tmp_path):
    shutil.copy(crate / "kick.wav", tmp_path / "a\nb.wav")
    done = command("find", tmp_path, "--paths")
    assert not done.out
    assert "line break" in done.err


def test_similar_compares_with_the_query(crate):
    def matches(name, **options):
        return ifs.similar(crate / f"{name}.wav", crate, **options)["matches"][0]["similar"]

    assert stems(matches("beat120", bpm="same")) == ["riff_e120"]
    assert stems(matches("chord_a", key="same", classes="loop")) == ["riff_a128"]
    assert sorted(stems(matches("beat120", darker=True, key="Am,Em,Gm"))) == RIFFS
    assert sorted(stems(matches("riff_e120", brighter=True, key="none"))) == BEATS
    assert not matches("beat120", brighter=True, key="Am,Em,Gm", classes="loop")
    with pytest.warns(ifs.DataWarning, match="has no key"):
        assert len(matches("beat120", key="same")) == 5


def test_a_manifests_tempo_and_key_are_used_everywhere(crate, tmp_path):
    rows = [("beat120", "60", "Bbm"), ("riff_a128", "", "none"), ("note", "87,5 bpm", "")]
    rows.append(("beat92", "None", "what"))
    table = pd.DataFrame([(crate / f"{x}.wav", *rest) for x, *rest in rows])
    table.to_csv(file := tmp_path / "a.csv", sep=";", index=False, header=["Path", "BPM", "Key"])
    wanted = {"beat120": (60, "A# minor"), "riff_a128": (128, None), "note": (87.5, None)}
    with pytest.warns(ifs.DataWarning, match="no keys.*what"):
        found = [
            ifs.find(file)["sounds"],
            ifs.similar(crate / "kick.wav", file)["matches"][0]["similar"],
            placed := ifs.sort(file, tmp_path / "out")["sorted"],
        ]
    for entries in found:
        assert cells(entries, "bpm", "key") == wanted | {"beat92": (None, None)}
    assert [Path(each["to"]).parent.name for each in placed[:2]] == ["with_key", "no_key"]


@pytest.mark.parametrize("label", ["drums", "breakbeat", "snare", "bass guitar"])
def test_a_label_leaves_a_loop_its_category_and_tempo(label, crate):
    table = pd.DataFrame({"path": [crate / "beat92.wav"], "label": label})
    (sound,) = ifs.find(table, classes="loop")["sounds"]
    assert (sound["type"], sound["category"], sound["bpm"]) == (label.replace(" ", "_"), "loop", 92)


@pytest.mark.parametrize("has_record", [True, False])
def test_loops_in_one_flat_folder_are_parted_by_key(has_record, crate, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("instrumentfs.library.sorting.LOOP", None)
        ifs.sort(crate, tmp_path, copy=True)
    assert (tmp_path / "loops/beat92.wav").exists()
    if not has_record:
        (tmp_path / ".instrumentfs-sort.json").unlink()
    ifs.sort(crate, tmp_path, copy=True)
    found = {x.name: sorted(y.stem for y in x.iterdir()) for x in (tmp_path / "loops").iterdir()}
    assert found == {"no_key": BEATS, "with_key": RIFFS}


def test_predictions_lead_with_the_type_and_can_be_corrected(crate, tmp_path):
    ifs.predict(crate, output=(file := tmp_path / "answers.csv"))
    table = pd.read_csv(file, index_col="path").rename(index=lambda x: Path(x).stem)
    assert list(table)[:5] == ["type", "bpm", "key", "pitch", "seconds"]
    assert list(table)[-40:] == [f"p_{name}" for name in ifs.load_model().classes]
    assert table["type"][["beat92", "chord_a", "kick"]].tolist() == ["loop", "chord", "kick"]
    before = cells(ifs.find(crate)["sounds"], "type", "bpm", "key")
    assert cells(ifs.find(file)["sounds"], "type", "bpm", "key") == before

    table.loc["beat92", "bpm"], table.loc["chord_c", "key"] = 184, "Em"
    table.loc["beat119", "category"], table.loc["kick", "type"] = "effect", "Toms"
    table.loc["beat120", "type"] = guess = table["label"]["beat120"]
    table.rename(index=lambda x: crate / f"{x}.wav").to_csv(file)
    assert cells(ifs.find(file)["sounds"], "type", "bpm", "key") == before | {
        "beat92": ("loop", 184, None),
        "chord_c": ("chord", None, "E minor"),
        "beat119": ("effect", None, None),
        "kick": ("tom", None, None),
        "beat120": (guess, 120, None),
    }


def acid(bpm, root=None):
    return b"acid" + struct.pack("<IIHHfIHHf", 24, 2 * bool(root), root or 60, 0, 0, 8, 4, 4, bpm)


@pytest.mark.parametrize(
    ("stated", "bpm"), [(70, 70), (140, 140), (120, 140), (137, 140), (105, 140)]
)
def test_a_stated_tempo_counts_if_the_onsets_bear_it_out(stated, bpm, tmp_path, rng):
    file = with_chunk(write(tmp_path / "a.wav", beat(140, rng, beats=16)), acid(stated))
    (answer,) = ifs.predict(file)["predictions"]
    assert (answer["bpm"], answer["stated_bpm"], answer["stated_pitch"]) == (bpm, stated, None)


@pytest.mark.parametrize(
    "chunk", [acid(120, 57), b"smpl" + struct.pack("<I9I", 36, 0, 0, 0, 57, 0, 0, 0, 0, 0)]
)
def test_a_stated_root_stands_beside_the_measured_pitch(chunk, tmp_path):
    (answer,) = ifs.predict(with_chunk(write(tmp_path / "a.wav", played(60)), chunk))["predictions"]
    assert (answer["pitch"], answer["stated_pitch"], answer["bpm"]) == ("C4", "A3", None)


def test_audit_lists_the_names_that_disagree_and_no_answer_uses_them(crate, tmp_path):
    right = {"beat92": "a 92 bpm", "beat120": "b_60BPM_01", "riff_a128": "bass_Am_128"}
    right |= {"kick": "808 Kick 3", "chord_c": "keys Cmaj7"}
    wrong = {"beat92": "a_bpm100", "beat119": "break 140", "riff_e120": "lead_Fmin_120bpm"}
    wrong |= {"kick": "HiHat_02", "chord_a": "pad A Major"}
    for source, name in [*right.items(), *wrong.items()]:
        shutil.copy(crate / f"{source}.wav", tmp_path / f"{name}.wav")
    result = ifs.audit(tmp_path)
    faults = [each for each in result["faults"] if each["fault"] != "noisy"]
    kinds = ["tempo", "tempo", "key", "drum", "key"]
    assert cells(faults, "fault") == dict(zip(wrong.values(), zip(kinds), strict=True))
    assert result["suspects"] == []
    heard, true = (cells(ifs.find(x)["sounds"], "type", "bpm", "key") for x in (tmp_path, crate))
    assert all(heard[name] == true[source] for source, name in wrong.items())


def test_serial_numbers_are_no_tempos(crate, tmp_path):
    for number, name in enumerate([*BEATS, *RIFFS]):
        shutil.copy(crate / f"{name}.wav", tmp_path / f"take_{151 + number}.wav")
    assert "tempo" not in {each["fault"] for each in ifs.audit(tmp_path)["faults"]}


def test_a_manifest_of_figures_alone_holds_in_similar_sort_and_audit(crate, tmp_path):
    said = {"beat92": (120, ""), "beat120": (None, "Am"), "riff_a128": (None, "")}
    rows = [(crate / f"{name}.wav", *figures) for name, figures in said.items()]
    manifest = pd.DataFrame(rows, columns=["path", "bpm", "key"])
    (match,) = ifs.similar(crate / "beat92.wav", manifest, bpm="same")["matches"]
    assert stems(match["similar"]) == ["beat120"]
    for data in manifest, crate:
        ifs.sort(data, tmp_path / "sorted")
        assert (tmp_path / "sorted/loops/with_key/beat120.wav").exists()
    for data in manifest, manifest.assign(label=["", "break", ""]):
        found = ifs.audit(data)
        assert (found["n"], found["target"]) == (3, None)


def test_only_a_changed_type_in_the_table_of_find_is_a_label(crate, tmp_path):
    ifs.find(crate, output=(table := tmp_path / "all.csv"))
    assert ifs.audit(table)["target"] is None
    with pytest.raises(ifs.InputError, match="no label of yours"):
        ifs.train(table, extend="bundled")
    pd.read_csv(table).replace({"type": {"kick": "thud"}}).to_csv(table, index=False)
    assert stems(ifs.find(table, classes=["thud"])["sounds"]) == ["kick"]


def test_a_repeated_key_option_adds_a_key(crate, command):
    printed = command("find", crate, "--key", "C", "--key", "Gm", "--paths").out
    assert [Path(line).stem for line in printed.splitlines()] == ["chord_c", "riff_g100"]


def test_a_word_above_the_tempos_is_no_second_row_of_the_header(crate, tmp_path):
    (file := tmp_path / "list.csv").write_text(
        f"path,bpm\n{crate / 'beat92.wav'},none\n{crate / 'beat119.wav'},60\n", encoding="utf-8"
    )
    assert cells(ifs.find(file)["sounds"], "bpm") == {"beat92": (None,), "beat119": (60,)}
