"""What PyTorch must be told of work on its tensors that it cannot see. Other arrays pass unnoticed."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

from ..registry import StateError
from .libraries import library_of


def check_untraced(array: Any) -> None:
    """A trace would leave the launch out."""
    if _is_tensor(array):
        proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
        if sys.modules["torch"].jit.is_tracing() or (proxies and proxies.get_proxy_mode()):
            raise StateError("PyTorch is tracing, and cannot see a launch. Wrap the call with torch.library.custom_op.")


def check_write(array: Any) -> None:
    """Refuse what PyTorch would refuse of an operation in place."""
    if not _is_tensor(array):
        return
    torch = sys.modules["torch"]
    if torch.autograd.forward_ad.unpack_dual(array).tangent is not None:
        raise StateError("this is a dual tensor, whose tangent a write would leave as it is. Write to another tensor.")
    if array.requires_grad and torch.is_grad_enabled() and _is_leaf(array):
        raise StateError(
            "this is a leaf that requires grad, or a view of one, and would be written in place. Make the call under "
            "torch.no_grad(), or write to another tensor."
        )


def note_writes(name: str, arrays: Sequence[Any]) -> None:
    """Tell autograd of a function's outputs. One that is part of a graph can no longer be differentiated."""
    for tensor in filter(_is_tensor, arrays):
        torch = sys.modules["torch"]
        if not _is_leaf(tensor) and torch.is_grad_enabled():
            _no_gradient(torch).apply(tensor, name)
        else:
            torch.autograd.graph.increment_version(tensor)


def raise_versions(arrays: Sequence[Any]) -> None:
    """A backward pass that has saved one of them is then an error."""
    for tensor in filter(_is_tensor, arrays):
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def _is_leaf(tensor: Any) -> bool:
    """Or a view of one."""
    return tensor.is_leaf or (tensor._base is not None and tensor._base.is_leaf)


def _is_tensor(array: Any) -> bool:
    return library_of(array) == "torch"


@functools.cache
def _no_gradient(torch: Any) -> Any:
    class WrittenByKernel(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, tensor: Any, name: str) -> Any:
            context.mark_dirty(tensor)
            context.kernel = name
            return tensor

        @staticmethod
        def backward(context: Any, *_: Any) -> Any:
            raise StateError(
                f"a tensor on the way to this gradient has been modified by an inplace operation, the kernel "
                f"{context.kernel!r}, which has no backward. Give it one, with torch.library.custom_op."
            )

    return WrittenByKernel
