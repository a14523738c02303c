"""`course migrate` takes the model that PaddleNLP would load and run, or refuses. PaddleNLP saves every folder here."""

import numpy as np
import pytest

from course_utils import weights
from course_utils.cli import main
from course_utils.errors import CourseError
from course_utils.files import read_json, write_json

SIZES = {"vocab_size": 50, "hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 3, "intermediate_size": 40}
BIAS = "embeddings.layer_norm.bias"


@pytest.fixture
def make(kit):
    from paddlenlp import transformers

    def make(architecture="ErnieForSequenceClassification", **settings):
        stock_class = getattr(transformers, architecture)
        return kit.scrambled(stock_class(stock_class.config_class(**{**SIZES, **settings})))

    return make


@pytest.fixture
def source(tmp_path):
    return tmp_path / "模型 in"


@pytest.fixture
def migrate(source, tmp_path, capsys):
    """Run the command, which must refuse and write nothing. It gives the error."""

    def migrate(*flags):
        assert main(["migrate", str(source), "--out", str(tmp_path / "out"), *flags]) == 1
        assert not (tmp_path / "out").exists()
        return capsys.readouterr().err

    return migrate


@pytest.fixture
def load(kit, source):
    """The model that the command would migrate, and its notes."""
    from course_utils.migrate import stock

    return lambda: stock.load_model(source, weights.folders.weight_files(source))


def edit_config(folder, without=(), **changes):
    settings = {**read_json(folder / "config.json"), **changes}
    write_json(folder / "config.json", {name: value for name, value in settings.items() if name not in without})


def assert_same_weights(checkpoint, model):
    expected = {weights.plain_name(name): value.numpy() for name, value in model.state_dict().items()}
    np.testing.assert_equal(checkpoint.arrays, expected)


def assert_same_model(loaded, model):
    assert type(loaded) is type(model) and not loaded.training
    np.testing.assert_equal(*({n: v.numpy() for n, v in side.state_dict().items()} for side in (loaded, model)))


def test_a_backup_beside_the_weights_is_left_alone(kit, make, source, load):
    model = make()
    model.save_pretrained(str(source))
    kit.paddle.save(make().state_dict(), str(source / "model_state_epoch1.pdparams"))
    assert_same_model(load()[0], model)
    assert_same_weights(weights.Base.at(source).load(), model)


@pytest.mark.parametrize(
    "saves",
    [
        [{}, {"safe_serialization": True}],
        [{"safe_serialization": True}, {}],
        [{"max_shard_size": "9KB"}],
        [{"max_shard_size": "9KB", "safe_serialization": True}, {}],
        [{}, {"variant": "best"}],
    ],
)
def test_of_several_saves_into_one_folder_it_takes_the_one_that_paddlenlp_does(make, source, saves):
    for options in saves:
        model = make()
        model.save_pretrained(str(source), **options)
    assert_same_weights(weights.load_checkpoint(source), type(model).from_pretrained(str(source)))


def test_a_missing_shard_is_an_error(make, source):
    make().save_pretrained(str(source), max_shard_size="9KB")
    next(source.glob("*00002-of*")).unlink()
    with pytest.raises(CourseError, match="a file that it lists is missing"):
        weights.open_model(source)


def test_two_files_and_nothing_to_choose_by_are_refused_by_name(kit, make, source, migrate):
    make().save_pretrained(str(source))
    (source / "model_state.pdparams").rename(source / "best.pdparams")
    kit.paddle.save(make().state_dict(), str(source / "last.pdparams"))
    assert "best.pdparams, last.pdparams" in migrate()


@pytest.mark.parametrize("head", ["classifier", "cls"])
@pytest.mark.parametrize("named", [None, ["ErnieModel"], ["MeanPooled"]])
@pytest.mark.parametrize("flags", [[], ["--task", "classification"]])
def test_a_layer_with_its_own_head_is_refused_but_its_encoder_can_be_trained(
    kit, make, source, migrate, head, named, flags
):
    layer = kit.paddle.nn.LayerDict({"ernie": make("ErnieModel"), head: kit.paddle.nn.Linear(24, 3)})
    layer["ernie"].config.save_pretrained(str(source))
    edit_config(source, architectures=named)
    kit.paddle.save(layer.state_dict(), str(source / "model_state.pdparams"))
    assert "`course migrate FILE.py:FUNCTION`" in migrate(*flags)
    assert BIAS in weights.Base.at(source).load().arrays


@pytest.mark.parametrize("config", ["config.json", None])
def test_a_folder_of_the_download_cache_is_taken(kit, make, source, load, config):
    from paddlenlp.transformers import ErnieConfig

    # As in the real download: a prefix, one layer too many, a pre-training head and no pooler.
    settings = ErnieConfig.pretrained_init_configuration["ernie-3.0-tiny-pico-v2-zh"]
    model = make("ErnieForMaskedLM", **{**settings, "num_hidden_layers": settings["num_hidden_layers"] + 1})
    state = {name: value for name, value in model.state_dict().items() if "pooler" not in name}
    source.mkdir()
    kit.paddle.save(state, str(source / "ernie_3.0_tiny_pico_v2.pdparams"))
    (source / "ernie_3.0_tiny_pico_v2_vocab.txt").write_text("[PAD]\n字\n", encoding="utf-8")
    if config:
        write_json(source / config, settings)

    loaded, notes = load()
    assert type(loaded).__name__ == "ErnieModel" and "has no pooler" in notes[0].text()
    np.testing.assert_array_equal(loaded.state_dict()[BIAS].numpy(), state[f"ernie.{BIAS}"].numpy())
    saved = weights.open_model(source)
    assert (saved.task, saved.checkpoint.vocabulary) == ("bare", ("[PAD]", "字"))
    config = saved.checkpoint.config
    assert (config.model_type, config.num_hidden_layers) == ("ernie", settings["num_hidden_layers"])
    np.testing.assert_array_equal(saved.checkpoint.arrays[BIAS], state[f"ernie.{BIAS}"].numpy())


@pytest.mark.parametrize("family", ["Bert", "Ernie"])
def test_without_a_model_type_the_class_or_the_weights_tell_the_family(kit, make, source, family):
    model = make(f"{family}ForMaskedLM")
    model.save_pretrained(str(source))
    for without in (["model_type"], ["architectures"]):
        edit_config(source, without)
        assert weights.load_checkpoint(source).config.model_type == family.lower()
    kit.paddle.save(model.base_model.state_dict(), str(source / "model_state.pdparams"))
    with pytest.raises(CourseError, match='Add "model_type"'):
        weights.open_model(source)


def test_the_nested_configuration_of_paddlenlp_2_4_is_taken(make, source, load):
    model = make(num_labels=3)
    model.save_pretrained(str(source))
    (source / "config.json").unlink()
    encoder = {**SIZES, "hidden_dropout_prob": 0.2, "init_class": "ErnieModel"}
    head = {"num_classes": 3, "dropout": 0.3, "init_class": "ErnieForSequenceClassification"}
    write_json(source / "model_config.json", {"init_args": [encoder], **head})
    loaded, checkpoint = load()[0], weights.load_checkpoint(source)
    assert_same_model(loaded, model)
    assert loaded.dropout.p == 0.3
    assert_same_weights(checkpoint, model)
    assert (checkpoint.config.hidden_dropout_prob, checkpoint.config.classifier_dropout) == (0.2, 0.3)


def test_a_model_that_paddle_cannot_run_is_refused(make, source, migrate):
    make("BertModel", layer_norm_eps=0.5).save_pretrained(str(source))
    assert "PaddleNLP can't run" in migrate()


def test_weights_that_paddlenlp_would_not_place_are_refused(kit, make, source, migrate):
    make("BertForSequenceClassification").save_pretrained(str(source))
    kit.paddle.save(make().state_dict(), str(source / "model_state.pdparams"))  # "ernie.", under a BERT's class
    assert "FILE.py:FUNCTION" in migrate()


def test_settings_that_only_add_outputs_are_no_obstacle(kit, make, source, load):
    make("BertModel", use_cache=True, return_dict=True, output_hidden_states=True).save_pretrained(str(source))
    assert len(load()[0](kit.paddle.ones([1, 4], "int64"))) == 2


@pytest.mark.parametrize("architecture", ["BertForMaskedLM", "GPTForCausalLM", "ElectraForMaskedLM"])
def test_a_tied_weight_that_is_saved_once_is_not_missing(make, source, load, architecture):
    model = make(architecture)
    model.save_pretrained(str(source), safe_serialization=True)
    assert_same_model(load()[0], model)


@pytest.mark.parametrize(("head", "used"), [("TokenClassification", False), ("SequenceClassification", True)])
def test_a_missing_weight_is_refused_unless_no_output_uses_it(kit, make, source, load, migrate, head, used):
    model = make(f"BertFor{head}")
    model.save_pretrained(str(source))
    state = {name: value for name, value in model.state_dict().items() if "pooler" not in name}
    kit.paddle.save(state, str(source / "model_state.pdparams"))
    assert "bert.pooler.dense.weight" in (migrate() if used else load()[1][0].text())


def test_a_download_of_another_family_is_known_by_its_folder(kit, make, tmp_path, monkeypatch):
    from paddlenlp.transformers import ElectraModel

    from course_utils.migrate import stock

    monkeypatch.setitem(ElectraModel.pretrained_init_configuration, "electra-small", SIZES)
    model, file = make("ElectraModel"), tmp_path / "electra-small" / "electra-small.pdparams"
    kit.paddle.save(model.state_dict(), str(file))
    assert_same_model(stock.load_model(file.parent, [file])[0], model)


def test_an_adapter_beside_the_weights_is_refused(make, source, migrate):
    make("RobertaModel").save_pretrained(str(source))
    write_json(source / "lora_config.json", {"r": 8})
    assert "lora_config.json describes an adapter" in migrate()
