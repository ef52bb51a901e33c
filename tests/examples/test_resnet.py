"""The ResNet example. Its export needs apache-tvm, which is too large to be among the tests' packages."""

import subprocess
import sys

import pytest
from helpers import ROOT
from helpers.devices import library_or_skip


@pytest.mark.slow
def test_an_export_gives_pytorch_s_answer_without_tvm(tmp_path):
    library_or_skip("tvm", load=False)
    transformers = library_or_skip("transformers")
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 2], num_labels=5)
    transformers.ResNetForImageClassification(config).save_pretrained(tmp_path / "model")
    export = [sys.executable, ROOT / "examples/resnet_export.py", tmp_path, "--model", tmp_path / "model"]
    subprocess.run(export, check=True)

    without = (
        "import runpy, sys; sys.modules.update(tvm=None, torch=None); runpy.run_path(sys.argv.pop(1), {}, '__main__')"
    )
    run = [sys.executable, "-c", without, ROOT / "examples/resnet_run.py", tmp_path]
    said = subprocess.run(run, capture_output=True, text=True, check=True).stdout
    assert [line.split(":")[0] for line in said.splitlines()] == ["cpu", "webgpu"]
