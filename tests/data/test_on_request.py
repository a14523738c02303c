"""The four restricted datasets, on made-up archives of the published layout."""

import io
import json
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from course_utils import data, files
from course_utils.data import LabelledText
from course_utils.errors import CourseError

ANSWER = {"text": "北京", "answer_start": -1}
PARAGRAPH = {"context": "甲说北京", "qas": [{"id": "a1", "question": "哪里", "answers": [ANSWER]}]}
DUREADER = {"dureader_robust-data/dev.json": json.dumps({"data": [{"title": "", "paragraphs": [PARAGRAPH]}]})}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """`publish(name, members)` puts an archive in a mirror folder, and its checksum in the registry."""
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "缓 存"))
    monkeypatch.setenv("COURSE_DATA_MIRROR", str(tmp_path))

    def write(name, members):
        item = data.resource(name)
        archive = tmp_path / item.files[0].name
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive, "w") as zipped:
                for path, text in members.items():
                    zipped.writestr(path, text)
        else:
            with tarfile.open(archive, "w:gz") as tarred:
                for path, text in members.items():
                    entry = tarfile.TarInfo(path)
                    entry.size = len(text.encode())
                    tarred.addfile(entry, io.BytesIO(text.encode()))
        made_up = replace(item.files[0], md5=files.checksum(archive, "md5"), urls=())
        monkeypatch.setitem(data.resources(), name, replace(item, files=(made_up,)))
        return archive

    return write


def test_addresses_checksums_and_file_names_are_paddlenlps(frameworks):
    from paddlenlp.datasets import DRCD, LCQMC, ChnSentiCorp, DuReaderRobust, Glue

    builders = {"chnsenticorp": ChnSentiCorp, "lcqmc": LCQMC, "dureader-robust": DuReaderRobust}
    theirs = {name: {"url": b.URL, "md5": b.MD5, "splits": b.SPLITS} for name, b in builders.items()}
    for name, known in {**theirs, "sst-2": Glue.BUILDER_CONFIGS["sst-2"]}.items():
        item = data.resource(name)
        assert [(list(file.urls), file.md5) for file in item.files] == [([known["url"]], known["md5"])]
        assert item.splits == {split: "/".join(Path(meta[0]).parts[-2:]) for split, meta in known["splits"].items()}
        assert name not in data.CORE_DATASETS
    assert [list(file.urls) for file in data.resource("drcd").files] == [[DRCD.SPLITS["test"].URL]]


def test_a_lesson_does_not_download_but_names_the_command(publish, monkeypatch):
    monkeypatch.delenv("COURSE_DATA_MIRROR")
    monkeypatch.setattr("course_utils.data.transfer.resume", lambda *_: pytest.fail("a download began"))
    with pytest.raises(CourseError, match="course fetch sst-2"):
        data.lesson_texts("SST-2")


@pytest.mark.parametrize("wrapper", ["", "ChnSentiCorp/"])
def test_chnsenticorp_keeps_quotes_loses_its_leaked_rows_and_shows_its_terms(publish, capsys, wrapper):
    members = {
        "__MACOSX/ChnSentiCorp/._train.tsv": "junk",
        f"{wrapper}ChnSentiCorp/train.tsv": 'label\ttext_a\n1\t"很好\n0\t太差"\n1\t两边都有\n',
        f"{wrapper}ChnSentiCorp/dev.tsv": "qid\tlabel\ttext_a\n0\t1\t两边都有\n",
    }
    publish("chnsenticorp", members)
    texts = data.lesson_texts("chnsenticorp")
    assert set(texts.train) == {LabelledText('"很好', 1), LabelledText('太差"', 0)}
    assert texts.held_out == [LabelledText("两边都有", 1)]
    assert "non-commercial" in capsys.readouterr().out


def test_sst2_has_its_label_last(publish):
    header = "sentence\tlabel\n"
    publish("sst-2", {"SST-2/train.tsv": f"{header}fine \t1\ndull \t0\n", "SST-2/dev.tsv": f"{header}a joy \t1\n"})
    assert data.lesson_texts("sst-2").held_out == [LabelledText("a joy", 1)]


def test_lcqmc_has_pairs_and_no_header(publish):
    publish("lcqmc", {"lcqmc/train.tsv": "甲\t乙\t1\n甲\t丙\t0\n", "lcqmc/dev.tsv": "丁\t戊\t0\n"})
    pairs = data.lesson_pairs("lcqmc")
    assert set(pairs.train) == {LabelledText("甲", 1, "乙"), LabelledText("甲", 0, "丙")}
    assert pairs.held_out == [LabelledText("丁", 0, "戊")]


def test_dureaders_missing_offsets_are_found(publish, capsys):
    publish("dureader-robust", DUREADER)
    assert data.load_examples("dureader-robust:dev") == [data.Example("a1", "甲说北京", "哪里", ("北京",), 2, True)]
    assert len(data.lesson_examples("dev", "dureader-robust")) == 1
    assert "non-commercial" in capsys.readouterr().out


def test_only_the_split_is_unpacked_wherever_other_members_point(publish, tmp_path):
    archive = publish("dureader-robust", {"../outside.txt": "x", "evaluate.py": "x", **DUREADER})
    data.split_file("dureader-robust", "dev")
    written = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert written - {".lock"} == {archive.name, "dev.json"}  # on Windows a lock's file goes with it


def test_nothing_is_unpacked_from_an_archive_whose_checksum_fails(publish, tmp_path):
    archive = publish("dureader-robust", DUREADER)
    archive.write_bytes(archive.read_bytes() + b"\0")
    with pytest.raises(CourseError, match="checksum"):
        data.load_examples("dureader-robust:dev")
    assert not list(tmp_path.rglob("dev.json"))


def test_a_damaged_split_is_unpacked_again_and_an_absent_one_is_named(publish):
    publish("dureader-robust", DUREADER)
    data.split_file("dureader-robust", "dev").write_bytes(b"{")
    assert len(data.load_examples("dureader-robust:dev")) == 1
    with pytest.raises(CourseError, match="does not hold dureader_robust-data/train.json"):
        data.load_examples("dureader-robust:train")
