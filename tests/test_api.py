import subprocess
import sys

import numpy as np
import pytest

import frustule
from frustule import Specimen
from frustule.errors import FileError, FrustuleError
from tests.io.files import L_SHAPE, box, l_mask, read_with_skips, save


def test_sub_folders_are_labels_unless_the_file_has_its_own(tmp_path):
    save(tmp_path / "Navicula" / "a.png", l_mask())
    frustule.write([Specimen(L_SHAPE, id="b", label="Eunotia")], tmp_path / "Navicula" / "b.tps")
    steps = []
    found = frustule.read(tmp_path, progress=lambda *step: steps.append(step))
    assert [(one.id, one.label) for one in found] == [
        ("Navicula/a.png", "Navicula"),
        ("b", "Eunotia"),
    ]
    assert steps == [(1, 2), (2, 2)]


def test_ids_that_two_files_share_get_the_files_names(tmp_path):
    for name in ("a.tps", "b.tps"):
        frustule.write([L_SHAPE], tmp_path / name)
    assert [one.id for one in frustule.read(tmp_path)] == ["a.tps#1", "b.tps#1"]


def test_stray_notes_stop_nothing_unless_they_are_asked_for(tmp_path):
    (tmp_path / "notes.txt").write_text("Kützing's slides, 2 of 3\n", "cp1252")
    save(tmp_path / "settings.json", {"gain": 2})
    save(tmp_path / "sites.csv", "site,depth\na,3\n")
    with pytest.raises(FileError, match=r"notes\.txt: is not a table of outlines"):
        frustule.read(tmp_path)
    save(tmp_path / "a.png", l_mask())
    assert read_with_skips(tmp_path)[1] == ""
    save(tmp_path / "stage.csv", "field,x,y\na,0,0\nb,9,0\nc,9,9\nd,0,9\n")
    assert len(frustule.read(tmp_path)) == 1
    assert "only 4 single points" in read_with_skips(tmp_path)[1]
    assert "its columns are site, depth" in read_with_skips(tmp_path / "sites.csv")[1]


def test_a_blank_picture_is_named_but_an_empty_field_is_no_error(tmp_path):
    save(tmp_path / "a.png", l_mask())
    blank = save(tmp_path / "blank.png", l_mask() * 0)
    with pytest.raises(FileError, match=r"blank\.png: the picture is blank"):
        frustule.read(tmp_path)
    assert len(read_with_skips(tmp_path)[0]) == 1
    assert frustule.segment(blank) == []
    assert frustule.read(save(tmp_path / "grey.png", l_mask() * 0 + 180), objects="all") == []


def test_main_and_all_objects(tmp_path):
    path = save(tmp_path / "a.png", np.hstack([l_mask(), l_mask()]))
    assert [one.id for one in frustule.read(path)] == ["a.png"]
    assert [one.id for one in frustule.read(path, objects="all")] == ["a.png#1", "a.png#2"]


def test_segment_takes_an_array_and_leaves_it_alone():
    mask = l_mask() > 0
    mask.flags.writeable = False
    (found,) = frustule.segment(mask, pixel_size=0.1)
    assert (box(found), found.pixel_size) == ([10, 5, 40, 55], 0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: frustule.read(".", pixel_size=0), "positive"),
        (lambda: frustule.read(".", objects="some"), "'main' or 'all'"),
        (lambda: frustule.segment(np.zeros(5)), r"not \(5,\)"),
        (lambda: frustule.write([L_SHAPE], "a.pdf"), r"\.geojson"),
        (lambda: frustule.write(Specimen(L_SHAPE), "a.csv"), "in a list"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(FrustuleError, match=message):
        call()


def test_reading_a_table_loads_nothing_for_pictures(tmp_path):
    frustule.write([L_SHAPE], tmp_path / "a.csv")
    script = "import frustule, sys; frustule.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert not {"cv2", "PIL", "tifffile", "openpyxl", "sklearn", "onnxruntime"} & set(loaded)
