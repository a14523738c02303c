"""Freezing a weight must not change the gradients of the others."""

import numpy as np

from course_utils.weights.checkpoint import TOKEN_TYPES


def test_the_gradient_that_passes_through_frozen_layers_is_that_of_the_unfrozen_model(frameworks, tiny_checkpoint):
    import paddle

    from course_utils.with_paddle import add_lora, build_model

    def lowest_gradient(model):
        ids, answer = paddle.arange(5, 17).reshape([1, -1]), paddle.to_tensor([3])
        model(ids, ids % 2, start_positions=answer, end_positions=answer + 2)[0].backward()
        return dict(model.named_parameters())[f"bert.{TOKEN_TYPES}"].grad.numpy()

    plain, frozen = (build_model(tiny_checkpoint.with_head()) for _ in range(2))
    add_lora(frozen, rank=2)
    np.testing.assert_allclose(lowest_gradient(frozen), lowest_gradient(plain), atol=1e-6)
