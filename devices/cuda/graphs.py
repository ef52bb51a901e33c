"""Recorded commands as a native CUDA graph.

The nodes are added one by one. Stream capture would be shorter, but a sync on any other thread would spoil it.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from ..api import Command, Copy, Fill, Launch
from .driver import Context, Owned
from .kernels import Kernel


def build_graph(context: Context, commands: Sequence[Command]) -> Callable[[Any], None]:
    graph = Owned(context, context.call("cuGraphCreate", 0), "cuGraphDestroy")
    kernels = set()
    last: list[Any] = []
    for command in itertools.chain.from_iterable(map(_steps, commands)):
        place = (graph.handle, last, len(last))
        if isinstance(command, Launch):
            kernel: Kernel = vars(command.launcher)["kernel"]
            kernels.add(kernel)
            last = [kernel.add_node(place, *command[1:])]
        elif isinstance(command, Copy):
            last = [context.call("cuGraphAddMemcpyNode", *place, _copy(context.cu, command), context.handle)]
        else:
            last = [context.call("cuGraphAddMemsetNode", *place, _fill(context.cu, command), context.handle)]
    executable = Owned(context, context.call("cuGraphInstantiate", graph.handle, 0), "cuGraphExecDestroy")

    # The default argument keeps the kernels' modules loaded.
    def replay(stream: Owned | None, _kernels: set[Kernel] = kernels) -> None:
        context.call("cuGraphLaunch", executable.handle, context.stream(stream))

    return replay


def _steps(command: Command) -> list[Command]:
    if not isinstance(command, Launch):
        return [command]
    kernel: Kernel = vars(command.launcher)["kernel"]
    return [*kernel.before, command, *kernel.after]


def _copy(cu: Any, command: Copy) -> Any:
    copy = cu.CUDA_MEMCPY3D()
    copy.srcMemoryType = copy.dstMemoryType = cu.CUmemorytype.CU_MEMORYTYPE_DEVICE
    copy.srcDevice = command.src + command.src_offset
    copy.dstDevice = command.dst + command.dst_offset
    copy.WidthInBytes, copy.Height, copy.Depth = command.nbytes, 1, 1
    return copy


def _fill(cu: Any, command: Fill) -> Any:
    fill = cu.CUDA_MEMSET_NODE_PARAMS()
    fill.dst = command.handle + command.offset
    fill.value, fill.elementSize, fill.width, fill.height = 0, 1, command.nbytes, 1
    return fill
