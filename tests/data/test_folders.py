import os
import re
import sys

import pandas as pd
import pytest

from instrumentfs import DataWarning, InputError
from instrumentfs.data.columns import default_target
from instrumentfs.data.folders import scan_folders
from instrumentfs.data.known_names import is_run_of_notes
from instrumentfs.data.labels import apply_taxonomy
from instrumentfs.data.taxonomy import find_class, find_family, find_instrument
from signals import touch


def labels(folder, *paths, **options):
    rows = scan_folders([touch(folder, *paths)], **options).rows.set_index("path").loc[list(paths)]
    return {name: list(column) for name, column in rows.items()}


@pytest.mark.parametrize(
    ("written", "instrument", "family"),
    [
        ("French Horn", "horn", "brass"),
        ("cor anglais", "english_horn", "woodwind"),
        ("English_Horn", "english_horn", "woodwind"),
        ("Contrabass", "double_bass", "string"),
        ("Double Basses", "double_bass", "string"),
        ("violoncello", "cello", "string"),
        ("contrabassoon", "bassoon", "woodwind"),
        ("Bass Clarinet", "clarinet", "woodwind"),
        ("Trumpet in Bb", "trumpet", "brass"),
        ("piccolo trumpet", "trumpet", "brass"),
        ("Flûte", "flute", "woodwind"),
        ("02 - Violins", "violin", "string"),
        ("GRAND PIANO", "piano", "piano"),
        ("Bass Guitar", "bass_guitar", "plucked"),
        ("electric_bass", "bass_guitar", "plucked"),
        ("acoustic_guitar", "guitar", "plucked"),
        *((each, "kick", "drums") for each in ("BD", "Kicks", "bass drum", "808 Kick")),
        *((each, "hat", "drums") for each in ("hi-hat", "HiHats", "HH", "Open Hat", "hat_closed")),
        *((each, "cymbal", "drums") for each in ("Crashes", "Ride Cymbal")),
        ("Floor Tom", "tom", "drums"),
        ("Congas", "hand_drum", "drums"),
        ("Synth Bass", "synth", "synth"),
    ],
)
def test_instrument_names(written, instrument, family):
    found = find_instrument(written)
    assert (found.name, found.family) == (instrument, family)


@pytest.mark.parametrize(
    "written", ["bass", "steel drum", "thumb piano", "car horn", "open horn", ""]
)
def test_other_names_are_not_guessed_at(written):
    assert find_instrument(written) is None
    assert find_family(written) is None


def test_instrument_folders_give_families(tmp_path):
    with pytest.warns(DataWarning, match="no family is known for theremin"):
        found = labels(
            tmp_path, "violin/a.wav", "Oboe/a.wav", "French Horn/a.wav", "theremin/a.wav"
        )
    assert found == {
        "family": ["string", "woodwind", "brass", "theremin"],
        "instrument": ["violin", "oboe", "horn", "theremin"],
    }


def test_variants_that_the_user_keeps_apart_stay_apart(tmp_path):
    found = labels(tmp_path, "Alto Sax/a.wav", "Tenor Sax/a.wav", "Bass Tuba/a.wav")
    assert found["instrument"] == ["alto_saxophone", "tenor_saxophone", "tuba"]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (
            ["BD/a.wav", "Snare/a.wav"],
            {"label": ["BD", "Snare"], "family": ["drums"] * 2, "instrument": ["kick", "snare"]},
        ),
        (["all/dog/a.wav", "all/cat/a.wav"], {"label": ["dog", "cat"]}),
        (
            ["a/BD/a.wav", "b/Kicks/a.wav", "b/conga/a.wav", "b/bongo/a.wav"],
            {
                "source": list("abbb"),
                "family": ["drums"] * 4,
                "instrument": ["kick", "kick", "conga", "bongo"],
            },
        ),
        (
            ["tom_violin.wav", "kick_01.wav"],
            {"family": ["string", "drums"], "instrument": ["violin", "kick"]},
        ),
        (["piano/a.wav", "forte/a.wav"], {"label": ["piano", "forte"]}),
        (["Strings/a.wav", "Woodwinds/a.wav"], {"family": ["string", "woodwind"]}),
        (
            ["Brass/tuba/a.wav", "Piano/a.wav"],
            {"family": ["brass", "piano"], "instrument": ["tuba", "piano"]},
        ),
        (
            ["x/piano/piano/a.wav", "y/brass/horn/ff/a.wav"],
            {"source": ["x", "y"], "family": ["piano", "brass"], "instrument": ["piano", "horn"]},
        ),
        (
            ["x/oboe/a.wav", "y/tuba/a.wav"],
            {"source": ["x", "y"], "family": ["woodwind", "brass"], "instrument": ["oboe", "tuba"]},
        ),
        (
            ["03_french_horn_C4.wav", "cello-C3-piano.flac"],
            {"family": ["brass", "string"], "instrument": ["horn", "cello"]},
        ),
        (["a.wav", "b.wav"], {}),
    ],
)
def test_layouts(paths, expected, tmp_path):
    assert labels(tmp_path, *paths) == expected


def test_drums_beside_a_stranger_keep_their_own_classes(tmp_path):
    names = ["Kicks", "Snares", "Shakers"]
    folders = pd.DataFrame(labels(tmp_path, *(f"{name}/a.wav" for name in names)))
    manifest = apply_taxonomy(pd.DataFrame({"instrument": names}))
    for table in (folders, manifest):
        assert table[default_target(table, list(table))].nunique() == 3


def test_an_ambiguous_depth_asks_for_a_layout(tmp_path):
    paths = "kit1/boom/a.wav", "kit2/tick/a.wav"
    with pytest.raises(InputError, match="--layout source/label"):
        labels(tmp_path, *paths, need_labels=True)
    assert labels(tmp_path, *paths, layout="_/drum") == {"drum": ["boom", "tick"]}
    assert list(labels(tmp_path, *paths)) == ["folder1", "folder2"]
    with pytest.raises(InputError, match="go 2 deep"):
        labels(tmp_path, *paths, layout="a/b/c")


def test_label_pattern(tmp_path):
    found = labels(tmp_path, "Vox-1.wav", "Pad-2.wav", "odd.wav", label_pattern=r"(?P<label>\w+)-")
    assert found == {"label": ["Vox", "Pad", ""]}
    for pattern, message in [("(", "not a regular"), ("x", "named group"), ("(?P<a>z)", "no file")]:
        with pytest.raises(InputError, match=message):
            scan_folders([tmp_path], label_pattern=pattern)


def test_one_class_in_two_letter_cases(tmp_path):
    found = labels(tmp_path, "a/kick/1.wav", "a/kick/2.wav", "b/KICK/1.wav", layout="_/label")
    assert found == {"label": ["kick"] * 3}


@pytest.mark.parametrize(
    ("path", "family", "instrument"),
    [
        ("Winds/Flute/ordinario/Fl-ord-C4-mf-N-T14d.wav", "woodwind", "flute"),
        ("BTb-ord-A#1-ff.wav", "brass", "tuba"),
        ("audio/reed_acoustic_011-060-050.wav", "reed", "reed_acoustic_011"),
        (
            "Medley-solos-DB_test-5_0a282672-c22c-59ff-faaa-ff9eb73fc8e6.wav",
            "woodwind",
            "saxophone",
        ),
        ("TenorTrombone.mf. E2B2.aiff", "brass", "trombone"),
        ("Viola.arco.sulA.ff.A4B4.aiff", "string", "viola"),
        ("Bass.arco.pp.sulA.A1B1.aiff", "string", "double_bass"),
        ("SopSax.NoVib.ff.C4B4.aiff", "woodwind", "saxophone"),
        ("EbClar.mf.C4B4.aiff", "woodwind", "clarinet"),
        ("Violin.arco.ff.sulG.G3.stereo.aif", "string", "violin"),
    ],
)
def test_public_data_sets_are_known_by_their_names(path, family, instrument, tmp_path):
    found = labels(tmp_path, path)
    assert (found["family"], found["instrument"]) == ([family], [instrument])


def test_two_data_sets_in_one_folder(tmp_path):
    found = labels(tmp_path, "Fl-ord-C4-mf.wav", "reed_acoustic_011-060-050.wav")
    assert (found["source"], found["family"]) == (["TinySOL", "NSynth"], ["woodwind", "reed"])


def test_a_transposed_tinysol_note_names_its_original(tmp_path):
    names = "BTb-ord-F#1-pp-N-N.wav", "BTb-ord-G1-pp-N-R100u.wav", "BTb-ord-G#1-pp-N-T20d.wav"
    first, copy, other = labels(tmp_path, *names)["original_note"]
    assert first == copy != other


def test_only_ranges_are_runs_of_notes():
    assert is_run_of_notes("Brass/Tuba.ff.C3C4.aiff")
    assert not is_run_of_notes("Piano.ff.Bb0.aiff")


@pytest.mark.skipif(sys.platform != "linux", reason="needs links and names that are not text")
def test_hidden_files_loops_and_odd_names(tmp_path):
    touch(tmp_path, "a/1.wav", "a/._1.wav", "__MACOSX/a/1.wav", ".git/2.wav", "a/notes.txt")
    latin1 = os.fsdecode(b"b/fl\xfbte.WAV")
    touch(tmp_path, latin1)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "a/above").symlink_to(tmp_path.parent)
    (tmp_path / "a/self").symlink_to("self")
    assert list(scan_folders([tmp_path]).rows["path"]) == ["a/1.wav", r"b/fl\udcfbte.WAV"]


def test_a_folder_without_audio(tmp_path):
    with pytest.raises(InputError, match="no audio files"):
        scan_folders([tmp_path])


@pytest.mark.parametrize(
    ("paths", "instruments", "families"),
    [
        ("a/01 Violin/ a/02 Flute/ b/01 Flute/", "violin flute flute", "string woodwind woodwind"),
        ("Trumpet/ Trumpet_in_C/ F_Horn/", "trumpet trumpet_in_c horn", "brass brass brass"),
        ("violin/ viola/ bass/", "violin viola double_bass", "string string string"),
        ("E-Piano/ Grand_Piano/", "electric_piano piano", "keyboard piano"),
        ("Cow_Bells/ Maracas/ Banjos/", "cowbell shaker banjo", "drums drums plucked"),
        ("Bass_Guitar/ Electric_Guitar/", "bass_guitar electric_guitar", "plucked plucked"),
        ("Strings/viola/ Brass/tuba/ cello/", "viola tuba cello", "string brass string"),
        ("Strings/viola/ tuba/ oboe/", "viola tuba oboe", "string brass woodwind"),
        (
            "alto_sax_ tenor_sax_ piano_viola_",
            "alto_saxophone tenor_saxophone viola",
            "woodwind woodwind string",
        ),
    ],
)
def test_libraries_as_people_lay_them_out(paths, instruments, families, tmp_path):
    found = labels(tmp_path, *(f"{start}1.wav" for start in re.split(r"(?<!\d) ", paths)))
    assert (found["instrument"], found["family"]) == (instruments.split(), families.split())


def test_piano_as_a_dynamic_is_no_instrument(tmp_path):
    assert labels(tmp_path, "bass-drum_025_mezzo-piano.wav", "bass_A1_piano.wav") == {}


@pytest.mark.parametrize(
    ("label", "named", "with_variants_kept"),
    [
        ("Hi-Hats", "hat", "hat"),
        ("STRINGS", "string", "string"),
        ("my pad", "My Pad", "My Pad"),
        ("Alto Sax", "saxophone", None),
        ("m", None, None),
    ],
)
def test_a_label_names_a_class_in_any_spelling(label, named, with_variants_kept):
    classes = ["hat", "string", "My Pad", "saxophone", "M"]
    assert find_class(label, classes) == named
    assert find_class(label, classes, keep_variants=True) == with_variants_kept
