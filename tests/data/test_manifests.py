import pytest

import instrumentfs as ifs
from instrumentfs import InputError
from instrumentfs.data.loading import Reading, open_data
from instrumentfs.data.roles import Roles
from signals import touch, write_classes

CLEAN = "path,instrument\nnotes/Flûte/a.wav,flute\nnotes/horn/b.wav,horn\n"
EXPECTED = {
    "path": ["notes/Flûte/a.wav", "notes/horn/b.wav"],
    "family": ["woodwind", "brass"],
    "instrument": ["flute", "horn"],
}


@pytest.fixture
def listing(tmp_path):
    touch(tmp_path, *EXPECTED["path"])

    def read(text):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return open_data(tmp_path / "list.csv", Reading(), Roles())

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\").replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "My notes, 2024\n\n" + CLEAN.replace("\n", "\n,\n"),
        " Path , INSTRUMENT\n notes/Flûte/a.wav ,  FLUTE \nnotes/horn/b.wav,French  Horn\n",
        CLEAN.replace("notes/horn/b.wav", "NOTES\\Horn\\B.WAV").replace("û", "u\u0302"),
        CLEAN.replace("notes/", "C:\\Users\\me\\library\\notes\\"),
    ],
)
def test_as_spreadsheets_save_them(text, listing, tmp_path):
    found = listing(text)
    # A disk that ignores letter case finds a path as it was typed, so compare the files.
    for path, expected in zip(found.rows["path"], EXPECTED["path"], strict=True):
        assert (tmp_path / path).samefile(tmp_path / expected)
    assert found.rows.assign(path=EXPECTED["path"]).to_dict("list") == EXPECTED


def test_a_foreign_path_is_not_matched_by_its_file_name_alone(listing, tmp_path):
    touch(tmp_path, "a.wav")
    assert listing("path,label\nD:\\oboe\\a.wav,x\n").rows["path"].tolist() == ["D:/oboe/a.wav"]


def test_a_lone_path_column(listing):
    assert listing("path\na;b.wav\nc;d.wav\n").rows["path"].tolist() == ["a;b.wav", "c;d.wav"]


def test_a_row_without_a_path_or_a_label_is_named(listing):
    with pytest.raises(InputError, match="no path in row 4"):
        listing(CLEAN + ",oboe\n")
    with pytest.raises(InputError, match=r"row 4 \(c.wav\)"):
        ifs.evaluate(listing(CLEAN + "c.wav,\n").to_frame())


def test_scan_writes_paths_relative_to_the_manifest(command, tmp_path):
    touch(tmp_path, *EXPECTED["path"])
    assert command("scan", tmp_path / "notes", "-o", tmp_path / "lists/all.csv").status == 0
    rows = ifs.read_table(tmp_path / "lists/all.csv").to_dict("list")
    assert rows == EXPECTED | {"path": [f"../{path}" for path in EXPECTED["path"]]}


def test_what_only_looks_like_a_manifest_is_explained(listing):
    with pytest.raises(InputError, match="start and end must be seconds, in that order; see row 2"):
        ifs.extract(listing("path,start,end,label\na.wav,2,1.5,x\n").to_frame())
    assert listing("path,label,Decay\na.wav,x,3\n").is_listing


@pytest.mark.parametrize("column", ["file_name", "filename", "File"])
@pytest.mark.parametrize("name", ["metadata.csv", "metadata.jsonl"])
def test_a_data_sets_own_list_is_a_manifest(column, name, rng, tmp_path):
    listed = ifs.scan(write_classes(tmp_path)).rename(columns={"path": column})
    listed.insert(1, "duration", rng.uniform(0.3, 0.5, 12))
    if name.endswith("csv"):
        listed.to_csv(tmp_path / name, index=False)
    else:
        listed.assign(tags=[["dry"]] * 12).to_json(tmp_path / name, orient="records", lines=True)
    found = ifs.compare(tmp_path / name, ["all"], folds=3, jobs=1)["sets"]["all"]
    assert len(found["features"]) == 44
    assert found["confusion"] == ifs.evaluate(tmp_path, folds=3, jobs=1)["confusion"]
    with pytest.raises(InputError, match="no file could be used"):
        ifs.evaluate(listed.assign(**{column: "gone/" + listed[column]}))


def test_a_damaged_line_of_json_is_named(tmp_path):
    (tmp_path / "m.jsonl").write_text('{"file_name": "a.wav"}\n\n{"file_name": \n')
    with pytest.raises(InputError, match="line 3 is no JSON object"):
        ifs.evaluate(tmp_path / "m.jsonl")


def test_scan_keeps_an_edited_manifest(command, tmp_path):
    touch(tmp_path, *EXPECTED["path"])
    (tmp_path / "list.csv").write_text("edited")
    for _ in range(2):
        command("scan", tmp_path / "notes", "-o", tmp_path / "list.csv")
    assert [path.read_text() for path in tmp_path.glob("list.old*")] == ["edited"]
