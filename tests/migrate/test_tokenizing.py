"""The folder's tokenizer.py gives PaddleNLP's tokens, on other texts than those that the migration tries."""

import io
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils import data, qa
from course_utils.files import write_json

PARTS = ["[MASK]", "<|endoftext|>", "</s>", "大运河", "Grand", " the", " ", "\n", "É", "℃", "'s", "12"]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=10).map("".join)


def write(folder, tokenizer):
    from course_utils.migrate.tokenizing import write_tokenizer
    from course_utils.with_mindspore.exported import run_file

    (folder / "out").mkdir()
    return write_tokenizer(folder / "out", tokenizer), run_file(folder / "out/tokenizer.py")


def wordpiece(folder, name, vocabulary, **options):
    from paddlenlp import transformers

    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    tokenizer = getattr(transformers, name)(str(folder / "vocab.txt"), **options)
    tokenizer.add_tokens(["大运河", "Grand"])
    if "do_lower_case" not in options:
        tokenizer.sanitize_special_tokens()  # as `from_pretrained` does. Without it, "a[MASK]b" is split
    return tokenizer


def bpe(folder, name):
    from paddlenlp import transformers
    from paddlenlp.transformers.gpt.tokenizer import bytes_to_unicode

    merges = ["Ġ t", "h e", "Ġt he", "1 2", "a n", "å ¤"]
    tokens = [*bytes_to_unicode().values(), *(merge.replace(" ", "") for merge in merges), "<|endoftext|>"]
    write_json(folder / "vocab.json", {token: index for index, token in enumerate(tokens)})
    (folder / "merges.txt").write_bytes("\n".join(["#version: 0.2", *merges, ""]).encode())
    return getattr(transformers, name)(str(folder / "vocab.json"), str(folder / "merges.txt"))


def pieces(folder):
    import sentencepiece
    from paddlenlp.transformers import LlamaConfig

    from course_utils.migrate.stock import load_tokenizer

    model, texts = io.BytesIO(), [example.question for example in data.load_examples("sample:dev")[:8]]
    options = {"vocab_size": 200, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(texts + PARTS), model_writer=model, **options)
    saved = folder / "我的 模型"
    saved.mkdir()
    (saved / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    return load_tokenizer(saved, SimpleNamespace(config=LlamaConfig()))


@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("wordpiece", lambda folder, words: wordpiece(folder, "ErnieTokenizer", words)),
        ("wordpiece", lambda folder, words: wordpiece(folder, "BertTokenizer", words, do_lower_case=False)),
        ("paddlenlp", lambda folder, words: wordpiece(folder, "BertTokenizer", words, tokenize_chinese_chars=False)),
        ("bpe", lambda folder, words: bpe(folder, "GPTTokenizer")),
        ("bpe", lambda folder, words: bpe(folder, "Qwen2Tokenizer")),
        ("sentencepiece", lambda folder, words: pieces(folder)),
    ],
)
def test_the_tokens_are_paddlenlp_s(frameworks, tiny_checkpoint, tmp_path, kind, make):
    tokenizer = make(tmp_path, tiny_checkpoint.vocabulary)
    written, script = write(tmp_path, tokenizer)
    assert written == kind

    @given(TEXTS.filter(str.strip))
    def same(text):
        assert script.lay_out(script.tokenize(text))[0] == tokenizer(text)["input_ids"]

    same()


def test_a_trained_reader_keeps_the_tokens_and_places_that_it_learnt(frameworks, tiny_checkpoint, tmp_path):
    tokenizer = qa.Tokenizer(tiny_checkpoint.vocabulary)
    script = write(tmp_path, tokenizer)[1]
    for text in ["[SEP] Café 25℃+x²", *{example.context for example in data.load_examples("sample:dev")}]:
        tokens = tokenizer(text)
        assert script.tokenize(text) == [(number, *place) for number, place in zip(tokens.ids, tokens.offsets)]
