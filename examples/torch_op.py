"""Trains a small PyTorch network whose activation, Snake, is two of our kernels: x + sin(a x)² / a, and its gradient.

python examples/torch_op.py [--device cpu|cuda] [--compile BACKEND|none]
"""

import argparse
import math
from typing import Any

import torch
from torch import Tensor

from anydevice import lang as al


@al.kernel
def snake_forward(x: al.Array2D[al.f32], a: al.Array[al.f32], y: al.Array2D[al.f32]) -> None:
    i, j = al.global_id(0), al.global_id(1)
    y[i, j] = x[i, j] + math.sin(a[j] * x[i, j]) ** 2 / a[j]


@al.kernel
def snake_backward(
    dy: al.Array2D[al.f32], x: al.Array2D[al.f32], a: al.Array[al.f32], dx: al.Array2D[al.f32], da: al.Array2D[al.f32]
) -> None:
    i, j = al.global_id(0), al.global_id(1)
    angle = a[j] * x[i, j]
    dx[i, j] = dy[i, j] * (1 + math.sin(2 * angle))
    da[i, j] = dy[i, j] * (angle * math.sin(2 * angle) - math.sin(angle) ** 2) / a[j] ** 2


@torch.library.custom_op("example::snake", mutates_args=())
def snake(x: Tensor, a: Tensor) -> Tensor:
    y = x.new_empty(x.shape)
    snake_forward(x, a, y, threads=x.shape)
    return y


@torch.library.custom_op("example::snake_gradients", mutates_args=())
def snake_gradients(dy: Tensor, x: Tensor, a: Tensor) -> tuple[Tensor, Tensor]:
    dx, da = x.new_empty(x.shape), x.new_empty(x.shape)
    snake_backward(dy, x, a, dx, da, threads=x.shape)
    return dx, da.sum(0)


def keep_inputs(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


# torch.compile traces with tensors that have no memory, and needs only the shapes of the results.
snake.register_fake(lambda x, a: x.new_empty(x.shape))
snake_gradients.register_fake(lambda dy, x, a: (x.new_empty(x.shape), a.new_empty(a.shape)))
snake.register_autograd(lambda ctx, dy: snake_gradients(dy, *ctx.saved_tensors), setup_context=keep_inputs)


class Network(torch.nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.last = torch.nn.Linear(1, width), torch.nn.Linear(width, 1)
        self.a = torch.nn.Parameter(torch.linspace(1, 4, width))

    def forward(self, x: Tensor) -> Tensor:
        return self.last(snake(self.first(x), self.a))


def check(device: str) -> None:
    x, a = torch.randn(5, 7, device=device).T.requires_grad_(), (torch.rand(5, device=device) + 1).requires_grad_()
    torch.library.opcheck(snake, (x, a))
    ours, theirs = snake(x, a), x + torch.sin(a * x) ** 2 / a
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours.sum(), (x, a)), torch.autograd.grad(theirs.sum(), (x, a)))
    print("The operator passes opcheck, and has PyTorch's own values and gradients.")


def train(device: str, backend: str) -> None:
    x = torch.linspace(-3, 3, 256, device=device)[:, None]
    network = Network(32).to(device)
    model = network if backend == "none" else torch.compile(network, fullgraph=True, backend=backend)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.03)
    for step in range(301):
        loss = torch.nn.functional.mse_loss(model(x), torch.sin(3 * x))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 100 == 0:
            print(f"step {step:3}: loss {loss.item():.5f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--compile", default="inductor", help="a backend of torch.compile, or none")
    options = parser.parse_args()
    torch.manual_seed(0)
    check(options.device)
    train(options.device, options.compile)


if __name__ == "__main__":
    main()
