import onnxruntime
import pytest

from streamsam import Masker, StreamSamError
from streamsam.cli.commands.models.check_cuda import report
from streamsam.cli.main import main
from streamsam.engines.revoice import cuda_check as revoice_check
from streamsam.engines.spectral import cuda_check
from streamsam.runtime import cuda
from streamsam.runtime.graph import CUDA
from tests.voices import vowels

HAS_CUDA = CUDA in onnxruntime.get_available_providers() and cuda.cuda_problem() is None


@pytest.mark.skipif(HAS_CUDA, reason="needs a machine without CUDA")
def test_cuda_without_a_gpu_is_an_error_and_auto_takes_the_cpu(capsys):
    for preset in ("revoice", "strong"):
        with pytest.raises(StreamSamError, match="cannot use CUDA"):
            Masker(preset=preset, device="cuda")
    assert main(["check-cuda"]) == 1
    assert "cannot use CUDA" in capsys.readouterr().err
    assert Masker(preset="strong", device="auto").process(vowels(0.2)).any()


@pytest.mark.skipif(not HAS_CUDA, reason="needs a GPU and onnxruntime-gpu")
def test_cuda_agrees_with_the_cpu():
    assert main(["check-cuda"]) == 0


def test_the_check_passes_the_cpu_against_itself(monkeypatch, capsys):
    monkeypatch.setattr(cuda_check, "BATCH", 8)
    monkeypatch.setattr(cuda_check, "TIMED_RUNS", 20)
    for name, value in {"COMPARED_HOPS": 8, "CPU_CALLS": (2,), "TIMED_STEPS": 2}.items():
        monkeypatch.setattr(revoice_check, name, value)
    report("cpu")
    printed = capsys.readouterr().out
    assert "| cpu | 1 | 15 |" in printed
    assert "| cpu | 2 |" in printed


def test_the_check_catches_a_device_that_loses_revoices_state(monkeypatch):
    class Forgetful(revoice_check.Network):
        def hear(self, *inputs):
            self.clear([0, 1])
            return super().hear(*inputs)

    networks = {"cpu": revoice_check.Network, "forgetful": Forgetful}
    monkeypatch.setattr(revoice_check, "COMPARED_HOPS", 8)
    monkeypatch.setattr(revoice_check, "Network", lambda folder, device: networks[device](folder))
    assert revoice_check.envelope_difference_db("forgetful") > revoice_check.TOLERANCE_DB


def test_the_check_catches_a_device_that_skips_steps(monkeypatch):
    def lazy_graph(model, device, streams):
        graph = cuda.step_graph(model, "cpu", streams)
        if device == "lazy":
            graph.run = lambda times=1, run=graph.run: run(1)
        return graph

    monkeypatch.setattr(cuda_check, "BATCH", 8)
    monkeypatch.setattr(cuda_check, "step_graph", lazy_graph)
    assert cuda_check.step_difference_db("lazy") > cuda_check.STEP_TOLERANCE_DB
