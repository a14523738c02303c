import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nbformat import v4

from course_utils.cli.workspace.copies import Changes, prepare_workspace
from course_utils.errors import CourseError
from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, write_notebook
from course_utils.study.workspace import find_workspace


@pytest.fixture
def workspace(ship, tmp_path):
    ship("01_a", "# One", ("x = 1",))
    folder = tmp_path / "我的 课程"
    prepare_workspace(folder, "en")
    return folder


def change(file, edit):
    notebook = read_notebook(file)
    edit(notebook)
    write_notebook(file, notebook)


def test_the_workspace_is_the_one_named_then_the_one_we_are_in_then_the_default(workspace, monkeypatch):
    monkeypatch.delenv("COURSE_WORKSPACE", raising=False)
    monkeypatch.chdir(workspace.parent)
    assert find_workspace(None).name == "mindspore-paddle-course-workspace"
    (workspace / "deep").mkdir()
    monkeypatch.chdir(workspace / "deep")
    assert find_workspace(None) == workspace
    monkeypatch.setenv("COURSE_WORKSPACE", "set")
    assert (find_workspace(None), find_workspace("told")) == (workspace / "deep" / "set", workspace / "deep" / "told")


def test_lessons_are_found_by_number_in_either_edition(ship):
    english, chinese, other = ship("01_a", "a"), ship("zh/01_a", "甲"), ship("10_b", "b")
    assert [lessons.lesson_file(name) for name in ("1", "01", "notebooks/01_a.ipynb")] == [english] * 3
    assert lessons.lesson_files("zh") == {"01": chinese, "10": other}
    with pytest.raises(CourseError, match="no lesson 7. Choose from: 01 10"):
        lessons.lesson_file("7")


def test_copies_have_no_outputs_and_a_second_start_changes_nothing(workspace):
    cell = read_notebook(workspace / "01_a.ipynb").cells[1]
    assert (cell.source, cell.outputs, cell.execution_count) == ("x = 1", [], None)
    assert prepare_workspace(workspace, "en") == Changes()


@pytest.mark.parametrize(
    "edit",
    [
        lambda notebook: notebook.cells[1].update(source="x = 5"),
        lambda notebook: notebook.cells[1].outputs.append(v4.new_output("stream", text="my run")),
        lambda notebook: notebook.cells[0].metadata.update(tags=["mine"]),
        lambda notebook: notebook.cells.pop(),
    ],
    ids=["code", "an output", "a tag", "a deleted cell"],
)
def test_an_upgrade_keeps_the_learners_work_and_puts_the_new_lesson_beside_it_once(workspace, ship, edit):
    mine, new = workspace / "01_a.ipynb", workspace / "01_a.new.ipynb"
    change(mine, edit)
    before = mine.read_bytes()
    assert prepare_workspace(workspace, "en") == Changes()
    ship("01_a", "# One, improved", ("x = 1",))
    assert prepare_workspace(workspace, "en") == Changes(beside=[new])
    assert mine.read_bytes() == before and read_notebook(new).cells[0].source == "# One, improved"
    new.unlink()
    assert prepare_workspace(workspace, "en") == Changes()


def test_an_upgrade_replaces_a_lesson_that_was_only_opened_and_adds_new_ones(workspace, ship):
    opened = workspace / "01_a.ipynb"
    change(opened, lambda notebook: notebook.metadata.update(language_info={"name": "python", "version": "3.12"}))
    ship("01_a", "# One, improved")
    ship("02_b", "# Two")
    assert prepare_workspace(workspace, "en") == Changes(added=[workspace / "02_b.ipynb"], updated=[opened])
    assert read_notebook(opened).cells[0].source == "# One, improved"


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(
    steps=st.lists(st.tuples(st.sampled_from(["edit", "damage", "upgrade", "forget"]), st.integers(0, 2)), max_size=7)
)
def test_no_history_of_edits_upgrades_and_lost_records_loses_any_work(ship, tmp_path_factory, steps):
    workspace, work = tmp_path_factory.mktemp("workspace"), {}
    ship("01_a", "version 0")
    prepare_workspace(workspace, "en")
    for action, number in steps:
        files = sorted(workspace.glob("*.ipynb"))
        file = files[number % len(files)]
        if action == "upgrade":
            ship("01_a", f"version {number}")
        elif action == "forget":
            (workspace / ".course" / "workspace.json").write_bytes(b"{")
        else:
            work[file] = file.read_bytes().replace(b"version", b"my version") if action == "edit" else b"\xff{"
            file.write_bytes(work[file])
        prepare_workspace(workspace, "en")
        assert {file: file.read_bytes() for file in work} == work


def test_a_deleted_lesson_comes_back(workspace):
    (workspace / "01_a.ipynb").unlink()
    assert prepare_workspace(workspace, "en") == Changes(added=[workspace / "01_a.ipynb"])


def test_both_editions_share_a_workspace_and_their_links_reach_the_manual(ship, tmp_path):
    checkout = ship("01_a", "[more](../docs/more.md)").parents[1]
    ship("zh/01_a", "[更多](../../docs/more.md)")
    (checkout / "docs").mkdir()
    (checkout / "docs" / "more.md").write_bytes(b"[back](../notebooks/01_a.ipynb)")
    for lang in ("en", "zh"):
        prepare_workspace(tmp_path / "w", lang)
        file = lessons.lesson_file("01", lang, tmp_path / "w")
        page = file.parent / read_notebook(file).cells[0].source.split("(")[1][:-1]
        assert lessons.language_of(file) == lang and (page.parent / page.read_text()[7:-1]).samefile(file)


def test_a_newer_workspace_a_file_and_the_course_itself_are_refused(workspace):
    (workspace / ".course" / "workspace.json").write_text(json.dumps({"format": 2}), encoding="utf-8")
    causes = {workspace: "newer version", workspace / "01_a.ipynb": "is a file", lessons.edition_folder(): "itself"}
    for folder, cause in causes.items():
        with pytest.raises(CourseError, match=cause):
            prepare_workspace(folder, "en")
