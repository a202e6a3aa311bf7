import numpy as np
import pytest

from frustule.errors import FileError
from frustule.io.archive import Archive, open_archive, write_archive
from frustule.io.atomic import atomic_write
from frustule.io.stored_specimens import restore_specimens, store_specimens
from frustule.specimen import Specimen
from tests import shapes


def load(path, kind="gallery"):
    with open_archive(path, [kind], newest=1) as archive:
        return restore_specimens(archive.header["specimens"], archive.arrays)


def save(path, specimens, version=1):
    records, arrays = store_specimens(specimens)
    write_archive(path, Archive("gallery", version, {"specimens": records}, arrays))
    return path


def test_specimens_come_back_whole(tmp_path):
    specimens = [
        Specimen(
            shapes.egg(), id="é", label="007", pixel_size=0.1, pixel_aspect=2, flags=["doubtful"]
        ),
        Specimen(shapes.star(), image=np.ones((3, 3), np.uint8), image_origin=(np.int64(4), 5)),
        Specimen(shapes.circle(), image=np.arange(12.0).reshape(2, 2, 3), attributes={"site": "A"}),
    ]
    for stored, original in zip(load(save(tmp_path / "a", specimens)), specimens, strict=True):
        np.testing.assert_equal(stored.__getstate__(), original.__getstate__())


def test_other_kinds_and_newer_versions_are_refused(tmp_path):
    with pytest.raises(FileError, match="a frustule gallery, not a model"):
        load(save(tmp_path / "a", []), kind="model")
    with pytest.raises(FileError, match="newer frustule"):
        load(save(tmp_path / "a", [], version=2))


@pytest.mark.parametrize(
    "damage",
    [lambda whole: b"", lambda whole: whole[:-40], lambda whole: whole[:900] + b"?" + whole[901:]],
)
def test_damage_is_noticed(tmp_path, damage):
    path = save(tmp_path / "a", [Specimen(shapes.egg())])
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(FileError, match="damaged"):
        load(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half(path):
        with atomic_write(path) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "a").write_text("old")
    with pytest.raises(FileError, match="cannot be written: No space left"):
        write_half(tmp_path / "a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
