import math

import numpy as np


def test_gelu_is_the_exact_one_up_to_rounding(with_mindspore):
    import mindspore as ms

    x = np.concatenate([np.linspace(-12, 12, 4001), [-300, 300]]).astype(np.float32)
    exact = [value * (1 + math.erf(value / math.sqrt(2))) / 2 for value in x.tolist()]
    np.testing.assert_allclose(with_mindspore.fast_ops.gelu(ms.Tensor(x)).asnumpy(), exact, atol=1e-6)
    halves = with_mindspore.fast_ops.gelu(ms.Tensor(x, ms.float16)).asnumpy()
    np.testing.assert_allclose(halves, exact, rtol=3e-3, atol=2e-3)


def test_the_other_two_move_and_add_exactly(with_mindspore):
    import mindspore as ms

    x = np.arange(120, dtype=np.float32).reshape(2, 3, 4, 5)
    assert np.array_equal(with_mindspore.fast_ops.swap_middle_axes(ms.Tensor(x)).asnumpy(), x.swapaxes(1, 2))
    for mask in (x[:, :1, :1], x[:1, :1], x):
        assert np.array_equal(with_mindspore.fast_ops.add_mask(ms.Tensor(x), ms.Tensor(mask)).asnumpy(), x + mask)
