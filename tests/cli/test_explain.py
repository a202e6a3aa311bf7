import pytest
from matplotlib.figure import Figure
from PIL import Image

import frustule
from frustule.classify.models import make_model
from frustule.cli.app import main
from frustule.specimen import Specimen
from tests import shapes


@pytest.fixture
def specimens(tmp_path, monkeypatch):
    outlines, labels = shapes.three_classes()
    specimens = [
        Specimen(outline, id=f"{label}-{number}", label=str(label))
        for number, (outline, label) in enumerate(zip(outlines, labels, strict=True))
    ]
    monkeypatch.chdir(tmp_path)
    frustule.write(specimens, "shapes.csv")
    return specimens


@pytest.fixture
def drawn(monkeypatch):
    """Records what was asked for, in place of the slow drawing."""
    calls = []

    def record(specimen, title, top):
        calls.append((specimen.id, top))
        return Figure(figsize=(1, 1))

    monkeypatch.setattr("frustule.plots.explain.explain_outline", record)
    return calls


def test_draws_the_first_outline_and_says_so(specimens, capsys):
    assert main(["explain", "shapes.csv"]) == 0
    assert "first of 24 outlines" in capsys.readouterr().out
    with Image.open("explained.png") as picture:
        assert picture.width > 1000


def test_an_outline_and_a_height_can_be_chosen(specimens, drawn):
    assert (
        main(["explain", "shapes.csv", "--id", "star-20", "--height", "mean", "-o", "a.svg"]) == 0
    )
    assert drawn == [("star-20", "mean")]


def test_a_wrong_id_gets_the_nearest_ones(specimens, capsys):
    assert main(["explain", "shapes.csv", "--id", "star20"]) == 2
    assert "nearest ids are star-20" in capsys.readouterr().err


def test_a_tree_gives_the_rule_that_named_the_outline(specimens, drawn, capsys):
    model = make_model("mcss", "c45").fit(specimens)
    model.save("tree.model")
    assert main(["explain", "shapes.csv", "--id", "star-20", "--model", "tree.model"]) == 0
    (rule,) = model.explain(specimens[20:21])[0]
    assert str(rule).startswith("star: sigma")
    assert str(rule) in capsys.readouterr().out


def test_another_model_gives_its_nearest_references(specimens, drawn, capsys):
    make_model("mcss", "knn").fit(specimens).save("knn.model")
    assert main(["explain", "shapes.csv", "--id", "star-20", "--model", "knn.model"]) == 0
    assert "star-20" in capsys.readouterr().out.partition("nearest reference")[2]


def test_the_picture_explained_is_never_replaced(tmp_path, capsys):
    picture = Image.new("L", (60, 40))
    picture.paste(255, (10, 10, 50, 30))
    picture.save(path := str(tmp_path / "mask.png"))
    assert main(["explain", path, "-o", path, "--overwrite"]) == 2
    assert "one of the inputs" in capsys.readouterr().err
