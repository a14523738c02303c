"""Whole models: that they agree, how their source reads, and that it loads, trains and exports."""

import importlib.util

import numpy as np
import pytest

QUICK = ["LeNet", "BertForMaskedLM", "LlamaForCausalLM", "own_head", "LSTMEncoder", "CNNEncoder"]
HEADS = ["ForSequenceClassification", "ForTokenClassification", "ForQuestionAnswering", "ForMaskedLM"]
ENCODERS = [family + head for family in ("Bert", "Ernie", "Roberta", "Electra", "Albert", "RoFormer") for head in HEADS]
MORE = [
    "resnet18", "vgg11", "mobilenet_v2", "mobilenet_v3_small", "shufflenet_v2_x0_25", "squeezenet1_1", "densenet121",
    *ENCODERS, "SkepForSequenceClassification", "SkepForTokenClassification", "UIE", "GPTForCausalLM",
    "Qwen2ForCausalLM", "GRUEncoder", "Transformer",
    "mobilenet_v1", "ErnieM", "NeZha", "MobileBert", "MPNet", "ConvBert", "Mistral", "Bloom",
]  # fmt: skip
OWN = ["UNet", "ViT", "Autoencoder", "Attending", "TextCNN", "DeepFM", "Tagger", "Siamese", "LanguageModel", "Experts"]


def covering(names):
    return [pytest.param(name, marks=pytest.mark.coverage) for name in names if name not in QUICK]


@pytest.fixture
def model(beside):
    return lambda name: (beside("zoo").LISTED | beside("zoo").UNLISTED)[name]()


def tensors(inputs):
    import mindspore as ms

    return [None if array is None else ms.Tensor(array) for array in inputs]


def first(outputs):
    return outputs[0] if isinstance(outputs, tuple) else outputs


@pytest.mark.parametrize("name", [*QUICK, *covering(MORE)])
def test_a_librarys_model_agrees_on_a_shape_that_was_not_traced(model, ported, name):
    ported(*model(name))


@pytest.mark.parametrize("name", OWN)
def test_a_users_model_agrees_on_a_shape_that_was_not_traced(beside, ported, name):
    own = beside("unlisted")
    generated, _cell = ported(*own.with_inputs(getattr(own, name)))
    assert not generated.guards


SAVED = {
    "T5Model": {"d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 1, "num_heads": 4},
    "XLMRobertaModel": {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 1, "num_attention_heads": 4},
    "XLNetModel": {"d_model": 16, "d_head": 4, "d_inner": 24, "n_layer": 1, "n_head": 4},
    "DebertaV2Model": {"hidden_size": 16, "embedding_size": 16, "num_hidden_layers": 1, "num_attention_heads": 4},
}


@pytest.mark.parametrize("name", covering(SAVED))
def test_a_saved_model_of_another_family_migrates_with_a_dynamic_graph(frameworks, tmp_path, name):
    from paddlenlp import transformers

    from course_utils import migrate
    from course_utils.files import read_json

    cls = getattr(transformers, name)
    cls(cls.config_class(vocab_size=50, **SAVED[name])).save_pretrained(str(tmp_path / "saved"))
    assert migrate.migrate_folder(tmp_path / "saved", tmp_path / "out").passed
    assert read_json(tmp_path / "out" / "migration.json")["mindir"][0] == [None, None]


def test_resnet_has_one_class_for_its_blocks(model):
    from course_utils.migrate.generating import generate

    source = generate(*model("resnet18")[:2]).source
    assert source.count("class BasicBlock") == 1
    assert "def __init__(self, inplanes: int, planes: int, stride: int, downsample: nn.Cell | None = None)" in source
    assert "identity = self.downsample(x) if self.downsample is not None else x" in source
    assert 'nn.Conv2d(planes, planes, 3, pad_mode="pad", padding=1, has_bias=False)' in source


def test_berts_sizes_are_arguments_that_work(model, beside):
    import paddle

    from course_utils import migrate
    from course_utils.migrate.generating import generate

    generated = generate(*model("BertForTokenClassification")[:2])
    for line in ("for layer in self.layers:", "residual = src", "epsilon=1e-12", "if ON_WINDOWS:"):
        assert line in generated.source
    sizes = {"hidden_size": 30, "num_hidden_layers": 2, "num_attention_heads": 5, "intermediate_size": 7}
    sizes |= {"vocab_size": 60, "max_position_embeddings": 20, "type_vocab_size": 2, "num_labels": 6}
    sizes |= {"hidden_dropout_prob": 0.2, "attention_probs_dropout_prob": 0.3}
    paddle.seed(0)
    layer, _examples, inputs = beside("zoo").text("BertForTokenClassification", **sizes)
    layer.eval()
    cell = generated.module.BertForTokenClassification(**sizes)
    migrate.copy_weights(layer, cell)
    assert migrate.compare(layer, cell, inputs).passed


def test_load_gives_the_weights_in_eval_mode_or_fails_loudly(model, ported, tmp_path):
    import mindspore as ms

    layer, examples, inputs = model("BertForMaskedLM")
    generated, cell = ported(layer, examples)
    folder = tmp_path / "张三 的模型"
    folder.mkdir()
    (folder / "model.py").write_text(generated.source, encoding="utf-8")
    weights = dict(cell.parameters_and_names())
    ms.save_checkpoint(weights, str(folder / "model.ckpt"))
    weights.popitem()
    ms.save_checkpoint(weights, str(folder / "short.ckpt"))
    spec = importlib.util.spec_from_file_location("saved_model", folder / "model.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    loaded = module.load()
    assert not loaded.training
    np.testing.assert_array_equal(loaded(*tensors(inputs)).asnumpy(), cell(*tensors(inputs)).asnumpy())
    with pytest.raises(ValueError, match="lacks these weights"):
        module.load(folder / "short.ckpt")


@pytest.mark.parametrize("name", ["CNNEncoder", *covering(["GPTForCausalLM", "GRUEncoder", "squeezenet1_1"])])
def test_a_port_learns_in_graph_mode(model, ported, name):
    import mindspore as ms

    layer, examples, inputs = model(name)
    cell = ported(layer, examples)[1].set_train()
    optimizer = ms.nn.SGD(cell.trainable_params(), 0.01)

    def loss(*given):
        return (first(cell(*given)) - 1).square().mean()

    gradient = ms.value_and_grad(loss, None, optimizer.parameters)

    @ms.jit
    def step(*given):
        value, gradients = gradient(*given)
        optimizer(gradients)
        return value

    losses = [float(step(*tensors(inputs))) for _ in range(6)]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("name", covering(["GPTForCausalLM", "Qwen2ForCausalLM", "shufflenet_v2_x0_25"]))
def test_a_port_exports_with_dynamic_shapes(model, ported, name):
    import mindspore as ms

    from course_utils import paths

    layer, examples, inputs = model(name)
    cell, x = ported(layer, [examples[0][:1]])[1], ms.Tensor(inputs[0])
    with paths.plain_folder() as folder:
        dynamic = ms.Tensor(shape=[None, 3, None, None] if x.ndim == 4 else [None, None], dtype=x.dtype)
        ms.export(cell, dynamic, file_name=str(folder / "model"), file_format="MINDIR")
        graph = ms.nn.GraphCell(ms.load(str(folder / "model.mindir")))
    np.testing.assert_allclose(first(graph(x)).asnumpy(), first(cell(x)).asnumpy(), atol=1e-4)


def test_a_guard_holds_in_a_mindir_with_dynamic_shapes(beside, ported):
    import mindspore as ms

    from course_utils import paths

    x = np.ones((3, 5, 4), "float32")
    _generated, cell = ported(beside("traps").BranchOnSize(), [(x[:2, :3],)])
    with paths.plain_folder() as folder:
        dynamic = ms.Tensor(shape=[None, None, 4], dtype=ms.float32)
        ms.export(cell, dynamic, file_name=str(folder / "model"), file_format="MINDIR")
        graph = ms.nn.GraphCell(ms.load(str(folder / "model.mindir")))
    np.testing.assert_allclose(graph(ms.Tensor(x)).asnumpy(), cell(ms.Tensor(x)).asnumpy(), atol=1e-6)
    with pytest.raises((RuntimeError, ValueError)):
        graph(ms.Tensor(np.ones((3, 6, 4), "float32"))).asnumpy()
