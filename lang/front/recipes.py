"""What to write for the names that NumPy, Triton and their kin have for tiles, and that the language has not."""

_RECIPES = {
    "sum": "t.sum(axis)",
    "mean": "t.sum(axis) / count",
    "var std": "((t - mean) ** 2).sum(axis) / count, for the variance",
    "argmax argmin": "al.where(t == t.max(1, keepdims=True), al.arange(n), n).min(1), or that with t.min",
    "any": "t.max(axis)",
    "all": "t.min(axis)",
    "cumsum": "t @ al.f32(al.arange(n)[:, None] <= al.arange(n))",
    "dot matmul mma tile_matmul": "a @ b",
    "outer": "a[:, None] * b",
    "transpose trans permute swapaxes": "t.T",
    "reshape expand_dims unsqueeze": "t[:, None] or t[None, :], or go through an al.shared array",
    "to cast float half": "t.astype(dtype)",
    "clip clamp": "al.clamp(t, low, high)",
    "maximum minimum": "max(a, b) or min(a, b)",
    "logical_and logical_or logical_not": "a & b, a | b or ~a",
    "sigmoid": "1 / (1 + al.exp(-t))",
    "full ones": "al.zeros(shape, dtype) + value",
    "zeros_like ones_like full_like": "al.zeros(t.shape, t.dtype) + value",
    "arange": "al.arange(n)",
    "load tile_load": "al.load_tile(array, index, shape)",
    "store tile_store": "al.store_tile(array, index, tile)",
    "program_id bid": "al.block_id(axis)",
    "num_programs num_blocks": "al.grid_dim(axis)",
    "cdiv": "(n + size - 1) // size",
    "Tile constexpr": "no annotation, and take sizes from outside the kernel",
}


def recipe(name: str) -> str:
    """A sentence for an error, or nothing."""
    return next((f" For tiles, write {text}." for names, text in _RECIPES.items() if name in names.split()), "")
