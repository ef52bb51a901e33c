# Each target does the set-up that it needs. PYTHON makes the virtual environment, once.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# NVIDIA has no wheels for macOS. Elsewhere the tests compile all CUDA code with both NVRTCs, GPU or no GPU.
comma := ,
CUDA := $(if $(filter Linux,$(shell uname -s)),$(comma)cuda$(comma)cuda12)
# The tests need only PyTorch's build for the CPU. Where pip has no source of that, it takes the far larger one for CUDA.
TORCH ?= torch==2.13.0
JOBS ?= 2

.PHONY: demo test quick lint bench clean

demo: $(VENV)/.demo
	@sh scripts/system-packages.sh vulkan
	$(BIN)/python examples/demo.py

test: $(VENV)/.dev
	@sh scripts/system-packages.sh vulkan opencl
	$(BIN)/python -m pytest -n $(JOBS) tests conformance

quick: $(VENV)/.dev
	@sh scripts/system-packages.sh vulkan opencl
	$(BIN)/python -m pytest -q -n $(JOBS) -m "not slow" tests

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python

bench: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	for name in launch arrays values collectives tiles ops checks memory kernels ordinary debug bitnet chat tvmweb; do $(BIN)/python benchmarks/$$name.py || exit; done

clean:
	rm -rf $(VENV) build dist *.egg-info .pytest_cache .ruff_cache .hypothesis

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The demo needs CUDA's packages only where there is an NVIDIA driver, which may be of either series.
$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[cpu$(if $(shell command -v nvidia-smi),$(comma)cuda$(comma)cuda12)]"
	touch $@

$(VENV)/.dev: pyproject.toml examples/anydevice-opencl/pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev,cpu$(CUDA)]" $(TORCH) --editable examples/anydevice-opencl
	touch $@
