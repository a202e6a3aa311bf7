import pytest

from frustule.errors import FileError
from frustule.runs.decisions import ConflictError, Decision, add_outline, calibrate, decide, undo
from frustule.runs.store import Run
from frustule.runs.training import confirmed_specimens
from tests.runs.listed_runs import BAR, listed_run, say


@pytest.fixture
def run(tmp_path):
    with listed_run(tmp_path, {"s/1": ["A", "B", "C cut-top"]}) as run:
        yield run


def states(run):
    with Run(run.folder) as other:
        return [tuple(row) for row in other.query("SELECT status, label FROM objects ORDER BY key")]


def test_undo_steps_back_through_the_history_and_keeps_it(run):
    first, second = say(run, 1, "confirmed", "X"), say(run, 1, "debris")
    with pytest.raises(ConflictError):
        undo(run, first)
    assert undo(run, second) == [1]
    assert states(run)[0] == ("confirmed", "X")
    undo(run, first)
    assert states(run)[0] == ("suggested", None)
    assert run.value("SELECT count(*) FROM decisions WHERE undone_at IS NOT NULL") == 2


def test_one_stale_valve_keeps_the_whole_action_from_being_saved(run):
    say(run, 2, "confirmed", "First")
    with pytest.raises(ConflictError):
        decide(run, [Decision(key, 0, "confirmed", "Second") for key in (1, 2)])
    assert states(run)[:2] == [("suggested", None), ("confirmed", "First")]


def test_a_redrawn_valve_keeps_its_name_and_undo_brings_the_old_outline_back(run):
    say(run, 1, "confirmed", "X")
    action, key = add_outline(run, 1, BAR.replace(outline=BAR.outline * 2), replacing=(1, 1))
    assert states(run)[::3] == [("deleted", None), ("confirmed", "X")]
    assert run.value("SELECT length FROM objects WHERE key = ?", [key]) == pytest.approx(40)
    undo(run, action)
    assert states(run)[::3] == [("confirmed", "X"), ("deleted", None)]


def test_calibration_measures_again(run):
    calibrate(run, 1, 0.05)
    assert [row[0] for row in run.query("SELECT length FROM objects")] == pytest.approx([10] * 3)


def test_only_whole_confirmed_valves_are_learnt_from(run):
    say(run, 2, "confirmed", "Broken", "fragment")
    say(run, 3, "confirmed", "Cut")
    with pytest.raises(FileError, match="no whole valve"):
        confirmed_specimens(run.folder)
    say(run, 1, "confirmed", "Whole")
    assert [valve.label for valve in confirmed_specimens(run.folder)] == ["Whole"]
