import frustule
from frustule.cli.app import main
from tests.io.files import L_SHAPE, box, l_mask, save


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


def test_goes_on_past_a_bad_file_and_says_so(tmp_path, capsys):
    save(tmp_path / "in" / "L" / "a.png", l_mask())
    assert convert(tmp_path / "in", "-o", tmp_path / "a.tps") == 0
    save(tmp_path / "in" / "torn.png", "?")
    assert convert(tmp_path / "in", "-o", tmp_path / "RoiSet.zip") == 1
    assert "torn.png" in capsys.readouterr().err
    for name in ("a.tps", "RoiSet.zip"):
        (found,) = frustule.read(tmp_path / name)
        assert (found.label, box(found)) == ("L", [10, 5, 40, 55])


def test_replaces_a_file_only_when_told_and_never_an_input(tmp_path):
    source, output = tmp_path / "a.csv", save(tmp_path / "b.tps", "mine")
    frustule.write([L_SHAPE], source)
    assert convert(source, "-o", output) == 2
    assert output.read_text() == "mine"
    assert convert(source, "-o", output, "--overwrite") == 0
    assert convert(source, "-o", source, "--overwrite") == 2


def test_nothing_usable_writes_nothing(tmp_path, capsys):
    source = save(tmp_path / "a.tps", "LM=2\n0 0\n1 1\n")
    assert convert(source, "-o", tmp_path / "a.csv") == 2
    assert "only 1 landmark set" in capsys.readouterr().err
    assert not (tmp_path / "a.csv").exists()
