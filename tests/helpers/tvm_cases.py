"""The TVM fixtures, and TVM's framing written out by hand, so that tests can put any module in any container."""

import json
import struct
from pathlib import Path

DATA = Path(__file__).parents[1] / "data" / "tvm"
CASES = json.loads((DATA / "cases.json").read_text())
TYPES = {"handle": (3, 64), "int32": (0, 32), "uint32": (1, 32), "float32": (2, 32), "int64": (0, 64), "int8": (0, 8)}


def u64(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def string(content):
    raw = content.encode() if isinstance(content, str) else content
    return u64(len(raw)) + raw


def records(fmap, new=True):
    """`fmap` maps a name to (arg_types, launch tags) and, if it has them, extra tags."""
    out = u64(len(fmap))
    for name, (types, tags, *extra) in fmap.items():
        out += string(name) * 2 + u64(len(types)) + b"".join(struct.pack("<BBH", *TYPES[t], 1) for t in types)
        out += u64(len(tags)) + b"".join(map(string, tags))
        if new:
            flags = extra[0] if extra else []
            out += u64(len(flags)) + struct.pack(f"<{len(flags)}i", *flags)
    return out


def webgpu_module(fmap, smap, new=True):
    return records(fmap, new) + u64(len(smap)) + b"".join(string(name) + string(code) for name, code in smap.items())


def cuda_module(fmap, code, format="ptx", new=True):
    return string(format) + records(fmap, new) + string(code)


def import_tree(count):
    """Module 0 imports all the others."""
    return u64(count + 1, 0, *[count - 1] * count) + u64(count - 1, *range(1, count))


def library_bin(*modules):
    body = b"".join(string(kind) + (b"" if kind == "_lib" else string(raw)) for kind, raw in modules)
    return string(import_tree(len(modules)) + body)


def library_mblob(*modules):
    body = b"".join(string(kind) + raw for kind, raw in modules)
    return string(u64(len(modules) + 1) + body + string("_import_tree") + import_tree(len(modules)))


def wat_data(address, content):
    """Data segments as a linker makes them: cut at the runs of zeros, which are left out."""
    segments = []
    for piece in content.split(bytes(6)):
        escaped = "".join(f"\\{byte:02x}" for byte in piece)
        segments.append(f'(data (i32.const {address}) "{escaped}")')
        address += len(piece) + 6
    return "\n".join(segments)
