"""Lesson 05: reading a split, cutting words, and keeping the test rows out of training."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def some_text(rng, longest, characters="好差房间书很"):
    return "".join(rng.choice(list(characters), rng.integers(1, longest + 1)))


def tokens_and_vocabulary(rng, size):
    vocabulary = {token: index for index, token in enumerate(rng.permutation(["[UNK]", *"好差房间"]).tolist())}
    return list(some_text(rng, size + 2)), vocabulary


def lines_of_a_split(rng, size):
    layouts = [["label", "text_a"], ["qid", "label", "text_a"], ["qid", "text_a"]]
    header = layouts[rng.integers(3)]
    rows = [{"qid": str(i), "label": str(rng.integers(2)), "text_a": some_text(rng, 6)} for i in range(size)]
    return (["\t".join(cells) + "\n" for cells in [header, *([row[name] for name in header] for row in rows)]],)


def text_and_words(rng, size):
    return some_text(rng, size + 3, "南京市"), {some_text(rng, 3, "南京市") for _ in range(size + 2)}


def two_splits(rng, size):
    return tuple([(some_text(rng, 2, "好差书"), int(rng.integers(2))) for _ in range(size)] for _ in range(2))


def texts_to_count(rng, size):
    return [list(some_text(rng, 6)) for _ in range(size + 1)], list(some_text(rng, size + 2)), int(rng.integers(1, 4))


def labelled_lines(rng, size):
    return [f"{rng.integers(2)}\t{some_text(rng, 6)}" for _ in range(size + 1)], int(rng.integers(1, 5))


EXERCISES = [
    Exercise(
        id="to_ids",
        title=N_("look up tokens"),
        prompt=N_(
            "`vocabulary` is a dictionary from token to id. Return the list of ids of `tokens`. "
            'A token that it lacks gets the id of `"[UNK]"`.'
        ),
        stub="""
            def to_ids(tokens, vocabulary):
                raise NotImplementedError
        """,
        solution="""
            def to_ids(tokens, vocabulary):
                return [vocabulary.get(token, vocabulary["[UNK]"]) for token in tokens]
        """,
        explanation=N_("The id of `[UNK]` differs between vocabularies, so it is looked up like any other."),
        hint=N_("`vocabulary.get(token, default)` gives `default` for a token that is missing."),
        inputs=tokens_and_vocabulary,
        edge_cases=[(["好", "书"], {"好": 0, "[UNK]": 100}), ([], {"[UNK]": 0})],
        mistakes=[
            Mistake(N_("`[UNK]` is not always 1. In BERT's vocabulary it is 100."), 'vocabulary["[UNK]"]', "1"),
            Mistake(N_("Keep a place for each unknown token."), "in tokens]", "in tokens if token in vocabulary]"),
        ],
    ),
    Exercise(
        id="read_split",
        title=N_("read any of the three layouts"),
        prompt=N_(
            "`lines` are the lines of a TSV file, each with its line break. The first is the header, which names "
            "`text_a`, and perhaps `label` and `qid`, in any order. Return a list with one `(text, label)` for each "
            "row. The label is an `int`, or -1 if the file has no labels. A text may hold spaces and quotation marks."
        ),
        stub="""
            def read_split(lines):
                raise NotImplementedError
        """,
        solution=r"""
            def read_split(lines):
                header, *rows = [line.rstrip("\n").split("\t") for line in lines]
                records = [dict(zip(header, row)) for row in rows]
                return [(record["text_a"], int(record.get("label", -1))) for record in records]
        """,
        explanation=N_("Pairing each row with the header finds a column by its name, wherever it stands."),
        hint=N_(
            "Take off the line break, split at tabs, and pair the cells with the header: `dict(zip(header, cells))`."
        ),
        inputs=lines_of_a_split,
        edge_cases=[
            (["text_a\tlabel\n", '"很好 真的\t1\n', '太差"\t0\n'],),
            (["qid\ttext_a\n", "7\t还行\n"],),
            (["label\ttext_a\n"],),
        ],
        mistakes=[
            Mistake(N_("Split at tabs only: a text may hold spaces."), r'.split("\t")', ".split()"),
            Mistake(N_("Turn the label into an `int`."), 'int(record.get("label", -1))', 'record.get("label", -1)'),
            Mistake(N_("A missing label is -1, since 0 would mean negative."), '"label", -1', '"label", 0'),
        ],
    ),
    Exercise(
        id="load_reviews",
        title=N_("load a dataset"),
        prompt=N_(
            "Each of `lines` is a label, a tab and a text, without a line break. Use `load_dataset` to return a "
            '`MapDataset` of records such as `{"text": "很好", "label": 1}`. Keep only the texts of at least '
            "`shortest` characters."
        ),
        stub="""
            from paddlenlp.datasets import load_dataset


            def load_reviews(lines, shortest):
                raise NotImplementedError
        """,
        solution="""
            from paddlenlp.datasets import load_dataset


            def load_reviews(lines, shortest):
                def read(lines):
                    for line in lines:
                        label, text = line.split("\\t")
                        if len(text) >= shortest:
                            yield {"text": text, "label": int(label)}

                return load_dataset(read, lines=lines, lazy=False)
        """,
        explanation=N_(
            "A read function can read from anything, a list included. `lazy=False` makes the result a `MapDataset`."
        ),
        hint=N_(
            "Write a generator that yields the records, and pass the function itself to `load_dataset`, with "
            "`lazy=False`."
        ),
        frameworks=("paddle",),
        call="""
            def call(load_reviews, lines, shortest):
                dataset = load_reviews(lines, shortest)
                return {"type": type(dataset).__name__, "records": [record for record in dataset]}
        """,
        inputs=labelled_lines,
        edge_cases=[(["1\t很好", "0\t差", "0\t太 差了"], 2)],
        mistakes=[
            Mistake(N_("That is an `IterDataset`, which has no length and no indices."), "lazy=False", "lazy=True"),
            Mistake(N_("Turn the label into an `int`."), "int(label)", "label"),
            Mistake(N_("A text of exactly `shortest` characters stays."), ">=", ">"),
        ],
    ),
    Exercise(
        id="build_vocabulary",
        title=N_("build a vocabulary"),
        prompt=N_(
            "`texts` is a list of lists of tokens. Return a PaddleNLP `Vocab` of the tokens that occur at least "
            "`min_freq` times. `[PAD]` must be its padding token, with id 0, and `[UNK]` must stand for every "
            "other token, with id 1."
        ),
        stub="""
            from paddlenlp.data import Vocab


            def build_vocabulary(texts, min_freq):
                raise NotImplementedError
        """,
        solution="""
            from paddlenlp.data import Vocab


            def build_vocabulary(texts, min_freq):
                reserved = {"[PAD]": 0, "[UNK]": 1}
                special = {"pad_token": "[PAD]", "unk_token": "[UNK]"}
                return Vocab.build_vocab(texts, min_freq=min_freq, token_to_idx=reserved, **special)
        """,
        explanation=N_("`pad_token` and `unk_token` add the two special tokens, and `token_to_idx` fixes their ids."),
        hint=N_("`Vocab.build_vocab` needs `min_freq`, `token_to_idx`, `pad_token` and `unk_token`."),
        frameworks=("paddle",),
        call="""
            def call(build_vocabulary, texts, new_text, min_freq):
                vocab = build_vocabulary(texts, min_freq)
                return {
                    "size": len(vocab),
                    "[PAD], [UNK]": vocab.to_indices([vocab.pad_token, vocab.unk_token]),
                    "new_text": [vocab.to_tokens(vocab[token]) for token in new_text],
                }
        """,
        inputs=texts_to_count,
        edge_cases=[([["好", "好", "差"], ["书", "书"]], ["好", "差", "书", "新"], 2)],
        mistakes=[
            Mistake(N_("Rare tokens must become `[UNK]`. Pass `min_freq` on."), "min_freq=min_freq, ", ""),
            Mistake(
                N_("`[PAD]` must have id 0, and `[UNK]` id 1."), '{"[PAD]": 0, "[UNK]": 1}', '{"[PAD]": 1, "[UNK]": 0}'
            ),
        ],
    ),
    Exercise(
        id="longest_match",
        title=N_("cut a text into words"),
        prompt=N_(
            "Write the simplest Chinese word cutter. From the left, take the longest word in the set `words` that the "
            "rest of the text begins with. If there is none, take one character. Return the list of tokens. "
            'For example, `longest_match("南京市很大", {"南京", "南京市"})` is `["南京市", "很", "大"]`.'
        ),
        stub="""
            def longest_match(text, words):
                raise NotImplementedError
        """,
        solution="""
            def longest_match(text, words):
                tokens = []
                while text:
                    token = max((word for word in words if text.startswith(word)), key=len, default=text[0])
                    tokens.append(token)
                    text = text[len(token) :]
                return tokens
        """,
        explanation=N_("This is WordPiece's rule without the `##`. jieba does better by weighing whole sentences."),
        hint=N_(
            "Among all the words that the text starts with, however long, take the longest. Cut it off and repeat."
        ),
        inputs=text_and_words,
        edge_cases=[
            ("南京市长江大桥", {"南京", "南京市", "市长", "长江大桥"}),
            ("很好", set()),
            ("", {"好"}),
            ("去中华人民共和国国家博物馆", {"中华", "中华人民共和国", "中华人民共和国国家博物馆"}),
            ("好" * 41, {"好" * 40}),
        ],
        mistakes=[
            Mistake(N_("Of several words that fit, take the longest."), "max(", "min("),
            Mistake(N_("Move on by the whole token, not by one character."), "text[len(token) :]", "text[1:]"),
        ],
    ),
    Exercise(
        id="without_leaks",
        title=N_("find the bug"),
        prompt=N_(
            "`train` and `dev` are lists of `(text, label)`. This should return the training rows whose text is not "
            "in `dev`, in their order. It removes most of the leaks, but some get through. Mend it."
        ),
        stub=Mistake(
            N_("A text can be in both splits with different labels. Is it new to the model then?"),
            "text not in dict(dev)",
            "(text, label) not in dev",
        ),
        solution="""
            def without_leaks(train, dev):
                return [(text, label) for text, label in train if text not in dict(dev)]
        """,
        explanation=N_("The model has seen a text whichever label it came with, so compare the texts alone."),
        hint=N_("Compare the texts alone, and keep the order of `train`."),
        inputs=two_splits,
        edge_cases=[([("好", 1), ("差", 0), ("差", 0), ("书", 1)], [("好", 0), ("书", 1)]), ([("好", 1)], [])],
        mistakes=[
            Mistake(N_("`dev` holds pairs, so a text alone is never in it."), "dict(dev)", "dev"),
            Mistake(N_("You kept the leaks and dropped the rest."), "not in", "in"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="map_twice",
        prompt=N_("A cell holds only `encoded = train.map(encode)`. It works once, then `encoded[0]` fails. Why?"),
        options=[
            wrong(N_("The dataset is used up after one pass."), N_("A `MapDataset` can be read any number of times.")),
            right(
                N_("The cell ran twice, so `encode` now receives its own output."),
                N_("PaddleNLP's `map` changes `train` itself. Load and map in the same cell."),
            ),
            wrong(N_("The file's checksum has changed."), N_("`map` never writes to the file.")),
        ],
    ),
    Question(
        id="own_vocabulary",
        prompt=N_("May you give a pretrained BERT the ids from a `JiebaTokenizer` built on your reviews?"),
        options=[
            wrong(
                N_("Yes, if the vocabulary is no larger than BERT's."),
                N_("Then nothing fails, but each id picks the vector of some unrelated token."),
            ),
            wrong(
                N_("Yes, and it is faster, since there are fewer tokens."),
                N_("There are fewer, but BERT learned nothing about these ids."),
            ),
            right(
                N_("No: an id only has meaning in the vocabulary that the model was trained with."),
                N_("An id is a row number in the model's table of vectors."),
            ),
        ],
    ),
    Question(
        id="score_drops",
        prompt=N_("You remove duplicates before splitting, and test accuracy falls from 93% to 85%. What follows?"),
        options=[
            right(
                N_("85% is the better estimate for new reviews."),
                N_("The higher score included reviews that the model had only to remember."),
            ),
            wrong(
                N_("The duplicates should go back, since they improved the model."),
                N_("They made the test easier. A lookup table gains from them too."),
            ),
            wrong(
                N_("Shuffling better would have had the same effect."),
                N_("Shuffling is just what spreads the copies of a text over both splits."),
            ),
        ],
    ),
]
