import re

import numpy as np
import pandas as pd
import pytest

import frustule
from frustule.cli.app import main
from frustule.descriptors.mcss import MCSS
from frustule.specimen import Specimen
from tests import shapes


@pytest.fixture
def outlines(tmp_path):
    specimens = [Specimen(shapes.egg(), id="007", label="=egg"), Specimen(shapes.star(), id="star")]
    frustule.write(specimens, tmp_path / "outlines.csv")
    return tmp_path / "outlines.csv"


def describe(*arguments):
    return main(["describe", *map(str, arguments)])


def test_writes_a_named_row_for_each_outline(outlines, tmp_path):
    assert describe(outlines, "-o", tmp_path / "features.csv") == 0
    table = pd.read_csv(tmp_path / "features.csv", dtype={"id": str}, keep_default_na=False)
    assert list(table) == ["id", "label", *MCSS().get_feature_names_out()]
    assert table[["id", "label"]].to_numpy().tolist() == [["007", "'=egg"], ["star", ""]]
    expected = MCSS().transform([shapes.egg(), shapes.star()])
    np.testing.assert_allclose(table.iloc[:, 2:], expected, atol=1e-5)


def test_another_descriptor_can_be_chosen(outlines, tmp_path):
    assert describe(outlines, "-o", tmp_path / "f.tsv", "--descriptor", "adaptive-mcss") == 0
    assert pd.read_csv(tmp_path / "f.tsv", sep="\t").shape == (2, 2 + 14)


def test_a_bad_outline_is_named_and_the_rest_are_described(outlines, tmp_path, capsys):
    with outlines.open("a", encoding="utf-8") as file:
        file.writelines(f"knot,,{x},{y}\n" for x, y in shapes.figure_of_eight())
    assert describe(outlines, "-o", tmp_path / "features.csv") == 1
    assert re.search("knot.*: the outline crosses itself", capsys.readouterr().err)
    assert len(pd.read_csv(tmp_path / "features.csv")) == 2


def test_a_doubtful_outline_is_pointed_out(tmp_path, capsys):
    frustule.write([Specimen(shapes.egg(), id="half", flags=["cut-left"])], tmp_path / "cut.csv")
    assert describe(tmp_path / "cut.csv", "-o", tmp_path / "features.csv") == 0
    assert "half: cut-left" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("features.npy", [], "must end in .csv"),
        ("features.csv", ["--descriptor", "mcs"], "choose from mcss"),
        ("outlines.csv", [], "already exists"),
        ("outlines.csv", ["--overwrite"], "one of the inputs"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(outlines, capsys, name, options, message):
    before = outlines.read_bytes()
    assert describe(outlines, "-o", outlines.parent / name, *options) == 2
    assert message in capsys.readouterr().err
    assert list(outlines.parent.iterdir()) == [outlines]
    assert outlines.read_bytes() == before
