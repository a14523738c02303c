import io
import json

import pytest

from course_utils import weights
from course_utils.cli import main

PASSAGE = "大运河连接北京和杭州。\n它在2014年成为世界遗产。"


@pytest.fixture(scope="module")
def reader(frameworks, tiny_model_folder, tmp_path_factory):
    out = str(tmp_path_factory.mktemp("训练 结果") / "reader")
    assert (
        main(
            ["train", "sample:train", "--base", str(tiny_model_folder), "--limit", "16", "--window", "64", "--out", out]
        )
        == 0
    )
    return out


def test_ask_gives_the_same_slice_however_the_file_was_saved(reader, tmp_path, capsys):
    results = []
    for encoding, newline in [("utf-8", "\n"), ("gbk", "\r\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\n")]:
        (tmp_path / "文 章.txt").write_bytes(PASSAGE.replace("\n", newline).encode(encoding))
        assert main(["ask", str(tmp_path / "文 章.txt"), "哪一年？", "--reader", reader, "--json"]) == 0
        results.append(json.loads(capsys.readouterr().out))
    assert all(result == results[0] for result in results)
    assert PASSAGE[results[0]["start"] : results[0]["end"]] == results[0]["answer"] != ""


def test_ask_takes_several_files_and_its_flags_anywhere(reader, tmp_path, capsys):
    files = [tmp_path / "甲.txt", tmp_path / "乙.md"]
    for file in files:
        file.write_text(f"# 运河\n{PASSAGE}", encoding="utf-8")
    assert main(["ask", str(files[0]), "--top", "4", str(files[1]), "--json", "哪一年？", "--reader", reader]) == 0
    answers = json.loads(capsys.readouterr().out)
    assert len(answers) == 4 and {answer["file"] for answer in answers} == set(map(str, files))
    assert {(answer["heading"], answer["page"]) for answer in answers} == {("运河", None)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_without_a_question_each_line_is_answered_even_after_a_bad_one(reader, tmp_path, capsys, monkeypatch, encoding):
    (tmp_path / "文章.txt").write_text(PASSAGE, encoding="utf-8")
    questions = ["大运河连接哪里？", "哪一年？"]
    for question in questions:
        assert main(["ask", str(tmp_path), question, "--reader", reader, "--json"]) == 0
    one_by_one = capsys.readouterr().out
    lines = f"{questions[0]}\r\n\r\n{'长' * 99}\r\n{questions[1]}"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode(encoding))))
    assert main(["ask", str(tmp_path), "--reader", reader, "--json"]) == 1
    printed = capsys.readouterr()
    assert printed.out == one_by_one and "fills the window" in printed.err


def test_train_goes_on_from_a_reader_with_a_users_table_and_counts_repairs(reader, tmp_path, capsys):
    table = tmp_path / "问答.csv"
    table.write_bytes("文章;问题;答案;答案位置\r\n甲说北京，乙也说北京;乙说哪里？;北京;9\r\n".encode("gbk"))
    assert main(["train", str(table), "--from", reader, "--out", str(tmp_path / "mine")]) == 0
    assert "Missing or wrong answer offsets repaired: 1." in capsys.readouterr().err
    mine = weights.open_reader(tmp_path / "mine")
    assert len(mine.history) == 2 and mine.reading.length == 64


def test_evaluate_writes_predictions_but_never_over_other_files(reader, tmp_path, capsys):
    file = tmp_path / "predictions.json"
    command = ["evaluate", "sample:dev", "--reader", reader, "--limit", "5", "--json", "--predictions", str(file)]
    for _ in range(2):
        assert main(command) == 0
        assert json.loads(capsys.readouterr().out)["count"] == len(json.loads(file.read_text(encoding="utf-8"))) == 5
    file.write_text('{"theme": "dark"}')
    assert main(command) == 1
    assert file.read_text() == '{"theme": "dark"}'


def test_evaluate_counts_doubts_apart_where_a_question_has_no_answer(reader, tmp_path, capsys):
    table, file = tmp_path / "问答.csv", tmp_path / "answers.json"
    table.write_text("文章,问题,答案\n甲说北京,哪里？,北京\n甲说北京,何时？,无\n甲说北京,多少？,无\n", encoding="utf-8")
    assert main(["evaluate", str(table), "--reader", reader, "--predictions", str(file)]) == 0
    first, *others = (answer == "" for answer in json.loads(file.read_bytes()).values())
    assert f"{sum(others)}/2 questions without an answer, and {first:d}/1 with one" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["ask", "absent.txt", "哪里？"], "no file absent.txt"),
        (["ask", ".", "absent.pdf"], "no file absent.pdf"),
        (["ask", ".", "哪里？"], "no document to read"),
        (["ask", ".", "哪里？", "--tpo"], "unrecognized arguments: --tpo"),
        (["ask", ".", "\udcc4\udcc4"], "different encodings"),
        (["ask", "哪里？", "."], "the files first"),
        (["ask", ".", "押金", "多少"], "in quotes if it has spaces"),
        (["ask", "押金多少"], "Give the files first"),
        (["ask", ".", "./通之"], "通之"),
        (["ask", "押金多少", "."], "the question last"),
        (["evaluate", "cmrc2018"], "cmrc2018:dev"),
        (["evaluate", "mnist:train"], "not a reading-comprehension"),
        (["evaluate", "sample:dev", "--reader", "."], "holds no weights"),
        (["train", "sample:train", "--out", "x", "--base", "."], "holds no weights"),
        (["train", "sample:train", "--out", "x", "--device", "gpu:0"], "can't use the device"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(frameworks, command, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(command) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("place", "message"), [("folder", "did not write it"), ("file/new/answers.json", "Can't write")]
)
def test_a_wrong_place_for_predictions_is_told_before_the_reader_is_opened(place, message, tmp_path, capsys):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    assert main(["evaluate", "sample:dev", "--reader", "absent", "--predictions", str(tmp_path / place)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"%PDF-1.4\n1 0 obj", "plain text"),
        (b"{\\rtf1 a}", "plain text"),
        (b"PK\3\4\0", "plain text"),
    ],
)
def test_ask_refuses_a_file_without_plain_text_in_one_line(content, message, tmp_path, capsys, caplog):
    (tmp_path / "notes").write_bytes(content)
    assert main(["ask", str(tmp_path / "notes"), "哪里？", "--reader", "absent"]) == 1
    assert message in capsys.readouterr().err and not caplog.records


def test_train_leaves_a_users_own_folder_called_unfinished_alone(frameworks, tiny_model_folder, tmp_path, capsys):
    draft = tmp_path / "unfinished" / "draft.txt"
    draft.parent.mkdir()
    draft.touch()
    assert main(["train", "sample:train", "--base", str(tiny_model_folder), "--out", str(tmp_path)]) == 1
    assert "not empty" in capsys.readouterr().err and draft.exists()
