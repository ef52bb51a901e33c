"""The doctor's check of a large block, on a real device whose launches have a planted fault."""

import pytest

from anydevice.conformance import doctor
from anydevice.devices.wasm import WasmAPI


def refuse():
    raise RuntimeError("too many resources")


@pytest.fixture
def verify(monkeypatch):
    """`verify(instead)` gives that stage, where `instead` runs in place of any block of over 512 threads."""
    load = WasmAPI.load

    def examine(instead):
        def faulty(self, *code):
            launch = load(self, *code)
            return lambda args, grid, block, *rest: instead() if block[0] > 512 else launch(args, grid, block, *rest)

        monkeypatch.setattr(WasmAPI, "load", faulty)
        return doctor.examine("wasm", 1).stages[-2]

    return examine


def test_a_large_block_that_is_skipped_in_silence_fails(verify):
    stage = verify(lambda: None)
    assert stage.status == "failed"
    assert "block of 1024 threads" in stage.error and "below that size" in stage.remedy


def test_one_that_is_refused_is_no_fault(verify):
    stage = verify(refuse)
    assert (stage.status, stage.facts["large_block"]) == ("passed", 512)


@pytest.mark.parametrize("device", ["wasm", "webgpu"], indirect=True)
def test_a_sound_device_runs_its_largest_block(device):
    facts = doctor.examine(device.name, 1).stages[-2].facts
    assert facts["large_block"] == min(device.attrs.max_threads, device.attrs.max_block[0])
