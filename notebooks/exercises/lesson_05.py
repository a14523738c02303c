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
        inputs=text_and_words,
        edge_cases=[("南京市长江大桥", {"南京", "南京市", "市长", "长江大桥"}), ("很好", set()), ("", {"好"})],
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
