"""Choosing Ascend, for each outcome that MindSpore's source allows. No card is involved.

MindSpore's own `is_available` and `device_count` run here. Only the compiled layer below them is stood in for.
"""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from course_utils import runtime
from course_utils.errors import CourseError

RULE = "-" * 52
STACK = f"\n\n{RULE}\n- C++ Call Stack: (For framework developers)\n{RULE}\nascend_hal_manager.cc:61 InitDevice\n"


@pytest.fixture
def host(frameworks, monkeypatch):
    """A host with the plugin and eight cards, which a test then breaks."""
    import mindspore
    from mindspore.device_context.ascend import device

    context, count, result = Mock(), Mock(return_value=8), Mock()
    context.is_pkg_support_device.return_value = True
    context.load_plugin_error.return_value = ""
    monkeypatch.setattr(device, "MSContext", SimpleNamespace(get_instance=lambda: context))
    monkeypatch.setattr(device, "ascend_get_device_count", count, raising=False)
    monkeypatch.delenv("MS_ROLE", raising=False)
    ms = Mock(device_context=mindspore.device_context)
    ms.Tensor.return_value.__add__ = Mock(return_value=result)
    return SimpleNamespace(ms=ms, plugin=context.is_pkg_support_device, count=count, read_back=result.asnumpy)


def refusal(host):
    with pytest.raises(CourseError) as caught:
        runtime.select_ascend(host.ms)
    assert len(str(caught.value).splitlines()) <= 2
    return str(caught.value)


def test_a_working_card_is_chosen_and_its_result_read_back(host):
    runtime.select_ascend(host.ms)
    assert [call[0] for call in host.ms.method_calls] == ["set_device", "Tensor"]
    host.ms.set_device.assert_called_once_with("Ascend")  # with no number, so that msrun can hand out the cards
    host.read_back.assert_called_once()


def test_no_plugin_points_to_cann(host):
    host.plugin.return_value = False
    assert "set_env.sh" in refusal(host)
    host.ms.set_device.assert_not_called()


@pytest.mark.parametrize("outcome", [0, RuntimeError(f"Call rtGetDeviceCount, ret[507899]{STACK}")])
def test_no_card_points_to_the_driver_whether_the_count_is_zero_or_fails(host, outcome):
    host.count.side_effect = [outcome]
    assert "no card was found. Check the driver with `npu-smi info`" in refusal(host)
    host.ms.set_device.assert_not_called()


@pytest.mark.parametrize("kind", [RuntimeError, TypeError, ValueError])
def test_an_operator_that_fails_only_when_read_back_is_reported_with_its_cause(host, kind):
    host.read_back.side_effect = kind(f"aclnnAdds call failed\n{RULE}\n- Ascend Error Message:\n{RULE}\nEZ9999{STACK}")
    message = refusal(host)
    assert "could not run an operator" in message
    assert message.endswith("aclnnAdds call failed Ascend Error Message: EZ9999")


def test_a_device_that_was_already_fixed_is_reported(host):
    host.ms.set_device.side_effect = RuntimeError("The 'mindspore.set_device' can not be modified.")
    assert "can not be modified" in refusal(host)


@pytest.mark.parametrize("role", ["MS_WORKER", "MS_SCHED"])
def test_under_msrun_no_tensor_is_made_before_the_workers_have_met(host, monkeypatch, role):
    monkeypatch.setenv("MS_ROLE", role)
    runtime.select_ascend(host.ms)
    assert [call[0] for call in host.ms.method_calls] == ["set_device"]


def test_asking_for_ascend_on_this_machine_is_an_error_and_never_the_cpu(frameworks, monkeypatch):
    if sys.modules["mindspore"].device_context.ascend.is_available():
        pytest.skip("this machine has CANN")
    monkeypatch.setattr(runtime, "_ready", {})
    monkeypatch.setenv("COURSE_DEVICE", "ascend")
    with pytest.raises(CourseError, match="plugin did not load"):
        runtime.setup("mindspore")
    assert not runtime._ready


@pytest.mark.parametrize(("asked", "name"), [("", "CPU"), ("cpu", "CPU"), ("ASCEND", "Ascend")])
def test_the_device_is_named_in_any_case(monkeypatch, asked, name):
    monkeypatch.setenv("COURSE_DEVICE", asked)
    assert runtime.device() == name


def test_another_device_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("COURSE_DEVICE", "npu")
    with pytest.raises(CourseError, match="'npu'. Set it to CPU or Ascend"):
        runtime.device()
