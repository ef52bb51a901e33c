"""Count the primes below a limit on a Ray cluster, each worker on its own best device.

    pip install ray
    python examples/ray_shards.py 20000000

Ray starts locally, unless RAY_ADDRESS names a cluster. The kernel is pickled to the workers like any other value, and
Ray runs a shard again if its worker dies. On a cluster with GPUs, give `count_shard` a share with `num_gpus`.
"""

import os
import sys
from collections import Counter

import numpy as np
import ray

from anydevice import devices
from anydevice import lang as al


@al.kernel
def count_primes(first: al.i32, total: al.Array[al.i32]):  # noqa: ANN201
    n = first + al.global_id(0)
    prime = n == 2 or (n > 2 and n % 2 == 1)
    divisor = 3
    while prime and divisor <= n // divisor:
        prime = n % divisor != 0
        divisor += 2
    if prime:
        al.atomic_add(total, 0, 1)


@ray.remote(max_retries=3)
def count_shard(kernel: al.Kernel, first: int, stop: int) -> tuple[int, str]:
    dev = devices.get()
    total = dev.alloc(1, "int32")
    kernel(first, total, threads=stop - first)
    return int(total.read()[0]), f"{dev.name} in process {os.getpid()}"


def submit(limit: int, shards: int) -> list[ray.ObjectRef]:
    edges = np.linspace(0, limit, shards + 1).astype(int).tolist()
    return [count_shard.remote(count_primes, first, stop) for first, stop in zip(edges, edges[1:], strict=False)]


def main() -> None:
    limit = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
    ray.init()
    counts, workers = zip(*ray.get(submit(limit, shards=32)), strict=True)
    print(f"{sum(counts):,} primes below {limit:,}")
    for worker, shards in Counter(workers).items():
        print(f"  {shards} shards on {worker}")


if __name__ == "__main__":
    main()
