"""`ported` generates a model, and holds it to Paddle's outputs and gradients on an input that was not traced."""

import pytest


@pytest.fixture(scope="session")
def ported(frameworks):
    import mindspore as ms
    import paddle

    from course_utils import migrate
    from course_utils.migrate.generating import generate
    from course_utils.migrate.tracing import tensors_in

    def paddle_loss(*outputs):
        return sum(paddle.sin(one + 1).mean() for one in tensors_in(outputs) if one.is_floating_point())

    def mindspore_loss(*outputs):
        return sum(ms.ops.sin(one + 1).mean() for one in tensors_in(outputs) if one.is_floating_point())

    def port(layer, examples, untraced, gradients=True):
        layer.eval()
        generated = generate(layer, examples)
        cell = generated.build()
        migrate.copy_weights(layer, cell)
        report = migrate.compare(
            layer, cell, untraced, migrate.Training((), paddle_loss, mindspore_loss) if gradients else None
        )
        assert report.passed, f"{report}\n{generated.source}"
        return generated, cell

    return port
