"""The Ray example gives the right count on a real local cluster, though a worker is killed under it."""

import importlib.util
import os
import subprocess
import sys

import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow

PROGRAM = """
import os, runpy, signal, sys, time
import ray

example = runpy.run_path(sys.argv[1])
ray.init(address="local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=2**27)
shards = example["submit"](5_000_000, shards=48)

def workers(refs):
    return {int(worker.split()[-1]) for _, worker in ray.get(refs)}

done = 1
while len(seen := workers(ray.wait(shards, num_returns=done)[0])) < 2 and done < 24:
    done += 1
assert ray.wait(shards, num_returns=len(shards), timeout=0)[1], "the job ended before the kill"
os.kill(seen.pop(), signal.SIGKILL)
print("result:", sum(count for count, _ in ray.get(shards)), len(workers(shards)) >= 2)
"""


def test_a_job_survives_the_death_of_a_worker(tmp_path):
    if not importlib.util.find_spec("ray"):
        pytest.skip("Ray is not installed")
    # Ray stays on this machine: on loopback, reporting nothing, and with a cluster file, without which it asks the
    # clouds' metadata services where it is.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    local = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    example = ROOT / "examples" / "ray_shards.py"
    command = [sys.executable, "-c", PROGRAM, example]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | local, capture_output=True, text=True, timeout=280)
    assert "result: 348513 True" in done.stdout, done.stdout + done.stderr
