"""Compiles a pretrained ResNet-50 with TVM, for WebGPU and for the CPU. resnet_run.py then runs it without TVM.

    pip install apache-tvm torch transformers
    python examples/resnet_export.py resnet

The folder gets a library for each target, the weights, and what PyTorch makes of one image, to compare with.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
import tvm
from transformers import ResNetForImageClassification
from tvm import relax
from tvm.relax.frontend.torch import from_exported_program

TARGETS = {"webgpu": "webgpu", "llvm": "llvm", "cuda": {"kind": "cuda", "arch": "sm_75"}}


class Logits(torch.nn.Module):
    def __init__(self, model: ResNetForImageClassification) -> None:
        super().__init__()
        self.resnet, self.classifier = model.resnet, model.classifier

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.classifier(self.resnet(image).pooler_output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="microsoft/resnet-50", help="its name at Hugging Face, or its folder")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=["webgpu", "llvm"])
    options = parser.parse_args()
    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)

    pretrained = ResNetForImageClassification.from_pretrained(options.model)
    model = Logits(pretrained).eval()
    image = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        np.savez(folder / "expected.npz", image=image, logits=model(image))
        program = torch.export.export(model, (image,))
    np.savez(folder / "weights.npz", **model.state_dict())
    (folder / "labels.json").write_text(json.dumps(pretrained.config.id2label), encoding="utf-8")

    module = from_exported_program(program, keep_params_as_input=True, unwrap_unit_return_tuple=True)
    module = relax.transform.DecomposeOpsForInference()(relax.frontend.detach_params(module)[0])
    for name in options.targets:
        target = tvm.target.Target(TARGETS[name], host="llvm")
        built = tvm.compile(module, target, relax_pipeline=relax.get_default_pipeline(target))
        built.export_library(folder / f"{name}.so")
        print("wrote", folder / f"{name}.so")


if __name__ == "__main__":
    main()
