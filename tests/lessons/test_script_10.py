"""Lesson 10's closing script, run as a file where the course can't be imported."""

import json

import numpy as np

CONTEXT = "作家鲁迅在北京写了呐喊。" * 3
QUESTION = "在哪写"


def write_squad(file, starts):
    qas = [{"question": QUESTION, "answers": [{"text": "北京", "answer_start": start}]} for start in starts]
    squad = {"data": [{"paragraphs": [{"context": CONTEXT, "qas": qas}]}]}
    file.write_text(json.dumps(squad, ensure_ascii=False), encoding="utf-8")


def test_it_trains_with_lora_and_saves_an_ordinary_model(run_script, tmp_path, frameworks):
    from paddlenlp.transformers import AutoTokenizer, BertConfig, BertForQuestionAnswering, BertTokenizer

    base, out, squad = tmp_path / "base", tmp_path / "我的 模型", tmp_path / "questions.json"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(CONTEXT + QUESTION))]
    (tmp_path / "vocab.txt").write_text("\n".join(words), encoding="utf-8")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    untrained = BertForQuestionAnswering(BertConfig(vocab_size=len(words), **sizes))
    untrained.save_pretrained(str(base))
    BertTokenizer(str(tmp_path / "vocab.txt")).save_pretrained(str(base))
    write_squad(squad, starts=[5, 17, 6])  # the last is off by one

    printed = run_script("10", MODEL_FOLDER=base, SQUAD_FILE=squad, OUT_FOLDER=out, LAYERS=1, WINDOW=24, STEPS=4)

    assert "6 windows; questions skipped for a wrong answer_start: 1" in printed
    before, after = untrained.state_dict(), BertForQuestionAnswering.from_pretrained(str(out)).state_dict()
    changed = {name for name in before if not np.array_equal(before[name].numpy(), after[name].numpy())}
    assert {
        "bert.encoder.layers.0.linear1.weight",
        "bert.encoder.layers.0.norm1.weight",
        "classifier.weight",
    } <= changed
    assert "bert.embeddings.word_embeddings.weight" not in changed
    assert AutoTokenizer.from_pretrained(str(out)).tokenize("北京") == ["北", "京"]
