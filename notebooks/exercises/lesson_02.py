"""Lesson 02: transforms."""

from typing import Any

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def image_and_statistics(rng: Any, size: int) -> tuple[Any, ...]:
    """An HWC image, with a mean and a standard deviation for each of its channels."""
    channels = int(rng.choice([1, 3]))
    image = rng.integers(0, 256, (size + 1, size + 3, channels), dtype="uint8")
    return image, rng.uniform(0.1, 0.6, channels).round(2).tolist(), rng.uniform(0.2, 0.5, channels).round(2).tolist()


def small_images() -> list[tuple[Any, ...]]:
    """Two grey pixels, and two colour pixels."""
    import numpy as np

    return [
        (np.array([[[0], [255]]], np.uint8), [0.5], [0.25]),
        (np.array([[[0, 51, 102], [153, 204, 255]]], np.uint8), [0.1, 0.2, 0.4], [0.5, 0.25, 0.2]),
    ]


def corpus_and_sentence(rng: Any, size: int) -> tuple[Any, ...]:
    """Tokens to build a vocabulary from, and tokens to look up in it."""
    words = ["to", "Beijing", "Welcome", "tea", "北", "京", "rain", "we"]
    return rng.choice(words[:6], 2 * size).tolist(), rng.choice(words, size).tolist()


def sentences_and_words(rng: Any, size: int) -> tuple[Any, ...]:
    """Sentences in mixed case, and the words of a vocabulary that lacks some of theirs."""
    words = ["tea", "Tea", "rain", "in", "Beijing", "SNOW"]
    return [" ".join(rng.choice(words, rng.integers(2, 5))) for _ in range(size)], ["tea", "in", "beijing"]


EXERCISES = [
    Exercise(
        id="rescale_settings",
        title=N_("choose rescale and shift"),
        prompt=N_(
            "Return the pair `(rescale, shift)` with which `Rescale` sends pixel 0 to `low` and pixel 255 to `high`."
        ),
        stub="""
            def rescale_settings(low, high):
                raise NotImplementedError
        """,
        solution="""
            def rescale_settings(low, high):
                return (high - low) / 255, low
        """,
        explanation=N_("Pixel 0 ends at the shift, so that is `low`. The 255 steps must then cover `high - low`."),
        inputs=lambda rng, size: (-int(rng.integers(0, size + 1)), int(rng.integers(1, size + 2))),
        edge_cases=[(0, 1), (-1, 1), (1, 3)],
        hint=N_("The output is `pixel * rescale + shift`. Put in pixel 0 to find the shift, and then pixel 255."),
        mistakes=[
            Mistake(N_("The new range is `high - low` wide, and it need not start at 0."), "(high - low)", "high"),
            Mistake(N_("From 0 to 255 there are 255 steps, not 256."), "255", "256"),
            Mistake(
                N_("The shift is added after the multiplication, in the new units."),
                "255, low",
                "255, low * 255 / (high - low)",
            ),
        ],
    ),
    Exercise(
        id="prepare_by_hand",
        title=N_("three transforms in NumPy"),
        prompt=N_(
            "Do the work of `Rescale(1 / 255, 0)`, `Normalize(mean, std)` and `HWC2CHW()` with NumPy alone. `image` is "
            "a `uint8` array of shape (height, width, channels). `mean` and `std` have one number for each channel."
        ),
        stub="""
            def prepare_by_hand(image, mean, std):
                raise NotImplementedError
        """,
        solution="""
            def prepare_by_hand(image, mean, std):
                normalized = (image / 255 - mean) / std
                return normalized.transpose(2, 0, 1)
        """,
        explanation=N_(
            "While the channels are last, `mean` and `std` broadcast over them. So move the axis last of all."
        ),
        inputs=image_and_statistics,
        edge_cases=small_images,
        hint=N_(
            "Divide by 255, subtract `mean` and divide by `std`. Then move the last axis to the front with `transpose`."
        ),
        mistakes=[
            Mistake(
                N_("`reshape` gives the right shape but scrambles the pixels. Use `transpose`."),
                "transpose(2, 0, 1)",
                "reshape(image.shape[2], *image.shape[:2])",
            ),
            Mistake(
                N_("The channels are still last. Move them to the front with `transpose`."), ".transpose(2, 0, 1)", ""
            ),
            Mistake(N_("Height and width have changed places. The new order is (2, 0, 1)."), "2, 0, 1", "2, 1, 0"),
            Mistake(N_("Rescale first: `mean` and `std` describe pixels between 0 and 1."), "image / 255", "image"),
        ],
    ),
    Exercise(
        id="encode",
        title=N_("a vocabulary of your own"),
        prompt=N_(
            "Build a vocabulary from `corpus`, a list of tokens, and return the ids of the tokens in `sentence`. "
            "Id 0 is for unknown tokens. The others are numbered from 1 as MindSpore does it: the most frequent "
            "first, and ties in Python's string order."
        ),
        stub="""
            def encode(corpus, sentence):
                raise NotImplementedError
        """,
        solution="""
            def encode(corpus, sentence):
                ordered = sorted(set(corpus), key=lambda token: (-corpus.count(token), token))
                ids = {token: number for number, token in enumerate(ordered, start=1)}
                return [ids.get(token, 0) for token in sentence]
        """,
        explanation=N_("Sorting by a pair settles ties by its second part. `get` supplies the id for unknown tokens."),
        inputs=corpus_and_sentence,
        edge_cases=[(["a"], ["b"]), (["a", "b", "b"], ["a", "b"]), (["b", "a"], ["a", "b"]), (["a"], [])],
        hint=N_(
            "Sort the different tokens by the key `(-count, token)`, number them from 1 in a dictionary, and "
            "look each token up."
        ),
        mistakes=[
            Mistake(N_("The most frequent token gets the lowest id."), "(-corpus.count(token), token)", "token"),
            Mistake(N_("Ties go by string order, not by first appearance."), "), token))", "), corpus.index(token)))"),
            Mistake(N_("Id 0 is reserved, so real tokens start at 1."), ", start=1", ""),
            Mistake(N_("A token that is not in the corpus should get id 0."), "ids.get(token, 0)", "ids[token]"),
        ],
    ),
    Exercise(
        id="image_transform",
        title=N_("find the bug"),
        prompt=N_(
            "This should return a transform that gives a normalized CHW image, where `mean` and `std` describe pixels "
            "between 0 and 1. The shape is right and there is no error, but the values are wrong. Mend it."
        ),
        stub=Mistake(
            N_("What range of pixels does `Normalize` receive here, and what range do `mean` and `std` describe?"),
            "vision.Rescale(1 / 255, 0), vision.Normalize(mean, std)",
            "vision.Normalize(mean, std), vision.Rescale(1 / 255, 0)",
        ),
        solution="""
            from mindspore.dataset import transforms, vision


            def image_transform(mean, std):
                steps = [vision.Rescale(1 / 255, 0), vision.Normalize(mean, std), vision.HWC2CHW()]
                return transforms.Compose(steps)
        """,
        explanation=N_("`Compose` runs its steps from first to last, and `Normalize` needs the rescaled pixels."),
        frameworks=("mindspore",),
        call="""
            def call(image_transform, image, mean, std):
                return image_transform(mean, std)(image)
        """,
        inputs=image_and_statistics,
        edge_cases=small_images,
        hint=N_("The same three transforms are needed. Only their order is wrong."),
        mistakes=[
            Mistake(
                N_("`Rescale` is still needed: the pixels arrive as 0 to 255."), "vision.Rescale(1 / 255, 0), ", ""
            ),
            Mistake(N_("The result should have its channels first."), ", vision.HWC2CHW()", ""),
        ],
    ),
    Exercise(
        id="to_ids",
        title=N_("a pipeline for text"),
        prompt=N_(
            "`dataset` has one column, of English sentences. `vocab` is a `text.Vocab` of lower-case words and "
            "`<unk>`. Return a dataset in which each sentence has been put in lower case, cut at its spaces, and "
            "turned into ids. A word that is not in `vocab` gets the id of `<unk>`. A function given directly to "
            "`map` receives a NumPy array, not a string, so lower the case inside the function that you give to "
            "`PythonTokenizer`."
        ),
        stub="""
            from mindspore.dataset import text


            def to_ids(dataset, vocab):
                raise NotImplementedError
        """,
        solution="""
            from mindspore.dataset import text


            def to_ids(dataset, vocab):
                tokenizer = text.PythonTokenizer(lambda sentence: sentence.lower().split())
                dataset = dataset.map([tokenizer, text.Lookup(vocab, unknown_token="<unk>")])
                return dataset
        """,
        explanation=N_(
            "The tokenizer's function gets an ordinary string, so it can lower the case too. `map` runs the two"
            " steps in order, and returns a new dataset."
        ),
        frameworks=("mindspore",),
        call="""
            from mindspore.dataset import GeneratorDataset, text


            def call(to_ids, sentences, words):
                vocab = text.Vocab.from_list(words, special_tokens=["<pad>", "<unk>"])
                dataset = to_ids(GeneratorDataset(sentences, ["sentence"], shuffle=False), vocab)
                return [row[0].tolist() for row in dataset.create_tuple_iterator(num_epochs=1, output_numpy=True)]
        """,
        inputs=sentences_and_words,
        sizes=(2, 4),
        edge_cases=[(["Hot tea"], ["hot", "tea"]), (["cold tea"], ["hot", "tea"])],
        hint=N_('Give `map` two steps: a `text.PythonTokenizer`, and a `text.Lookup` with `unknown_token="<unk>"`.'),
        mistakes=[
            Mistake(N_("A word with a capital is not in the vocabulary. Lower the case first."), ".lower()", ""),
            Mistake(
                N_("These are still the sentences. `map` returns a new dataset: keep it."),
                "dataset = dataset.map",
                "dataset.map",
            ),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="test_statistics",
        prompt=N_("Which `mean` and `std` should normalize the test images?"),
        options=[
            wrong(
                N_("Those of the test set."),
                N_("The same pixel would then become a different number from the one that the network learnt on."),
            ),
            right(N_("Those of the training set."), N_("Every image must go through exactly the same transform.")),
            wrong(
                N_("None: `Normalize` measures them."), N_("It measures nothing. It uses the numbers that you give.")
            ),
        ],
    ),
    Question(
        id="new_vocabulary",
        prompt=N_(
            "You train a model, then build a new vocabulary from more text and use it with that model. What happens?"
        ),
        options=[
            wrong(N_("The model knows more words."), N_("It has learnt nothing about the new ids.")),
            wrong(N_("`Lookup` raises an error."), N_("`Lookup` knows nothing of the model, so it can't notice.")),
            right(
                N_("Old words get other ids, so the model misreads them."),
                N_("Ids follow frequency, and more text changes the order. Keep the vocabulary with the model."),
            ),
        ],
    ),
    Question(
        id="map_result",
        prompt=N_('After the line `dataset.map(rescale, "image")`, the pixels of `dataset` still run to 255. Why?'),
        options=[
            right(N_("The result of `map` was not kept."), N_("`map` returns a new dataset. Assign it to a name.")),
            wrong(N_("The transform is not in a `Compose`."), N_("`map` takes a single transform just as well.")),
            wrong(N_("`map` only works after `batch`."), N_("It works on whatever rows it is given, batched or not.")),
        ],
    ),
]
