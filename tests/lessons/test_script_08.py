"""Lesson 08's closing script fine-tunes a classifier without the course."""

import csv
import itertools

import pytest

pytestmark = pytest.mark.usefixtures("frameworks")
THINGS = "房床菜茶书车"


@pytest.fixture
def tiny_bert(tmp_path):
    import paddle
    from paddlenlp.transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path / "base"
    folder.mkdir()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *THINGS, "好", "差"]
    (folder / "vocab.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    BertTokenizer(str(folder / "vocab.txt")).save_pretrained(str(folder))
    paddle.seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = BertConfig(vocab_size=len(words), initializer_range=0.1, **sizes)
    BertModel(config).save_pretrained(str(folder))
    return folder


def test_it_learns_a_table_and_saves_a_model_that_knows_its_labels(run_script, tiny_bert, tmp_path):
    import paddle
    from paddlenlp.transformers import AutoTokenizer, BertForSequenceClassification

    verdicts = {"好好好": "好评", "差差差": "差评"}
    rows = [(a + b + verdict, verdicts[verdict]) for a, b, verdict in itertools.product(THINGS, THINGS, verdicts)]
    table, output = tmp_path / "评论.csv", tmp_path / "classifier"
    with table.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows, *rows, ("", "")])

    printed = run_script("08", BASE_MODEL=tiny_bert, TABLE=table, OUTPUT=output, LAYERS=1, EPOCHS=25)

    assert "accuracy on 14 held-out texts: 100.0%" in printed  # a fifth of the 72 distinct texts
    model = BertForSequenceClassification.from_pretrained(str(output))
    model.eval()
    inputs = AutoTokenizer.from_pretrained(str(output))(["茶书差差差", "茶书好好好"], return_tensors="pd")
    with paddle.no_grad():
        predicted = model(**inputs).argmax(axis=1).tolist()
    assert [model.config.id2label[index] for index in predicted] == ["差评", "好评"]
