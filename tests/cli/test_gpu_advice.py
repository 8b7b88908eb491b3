"""What `doctor` says about GPUs. The measurement is given, since the tests have no GPU."""

import pytest

from voice_agent.cli import checks
from voice_agent.model_store import machine


@pytest.mark.parametrize(
    ("speed", "program", "status", "said"),
    [
        (machine.MachineSpeed(900, ["RTX 4060"]), "nvidia-smi", "ok", "runs on RTX 4060"),
        (machine.MachineSpeed(40, []), "nvidia-smi", "warn", "whl/cu128"),
        (machine.MachineSpeed(40, []), "rocminfo", "warn", "whl/rocm"),
        (machine.MachineSpeed(40, []), None, "ok", "whl/vulkan"),
        (None, None, "warn", "could not be timed"),
    ],
)
async def test_an_unused_gpu_is_a_warning_with_the_command_for_it(monkeypatch, speed, program, status, said):
    monkeypatch.setattr(machine, "measure", lambda: speed)
    monkeypatch.setattr("shutil.which", lambda name: name == program)
    found, detail = await checks._gpu(None)
    assert found == status
    assert said in detail
