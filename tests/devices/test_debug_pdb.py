"""Real pdb, and tracebacks, in kernels on the debug device."""

import os
import pickle
import re
import subprocess
import sys
import traceback
from typing import NamedTuple

import numpy as np
import pytest
from helpers.ctrl_c import interrupted

from anydevice import lang as al
from anydevice import registry

pytestmark = pytest.mark.slow

JOB = """\
import numpy as np
from anydevice import lang as al

SCALE = 3

@al.func
def twice(v):
    w = v * 2
    return w

@al.kernel(block=4)
def k(x: al.Array[al.f32], y: al.Array[al.f32]):
    i, s = al.global_id(), al.shared(4, al.f32)
    unused = (i + 100, 0.5)
    if i == 2:
        breakpoint()
    s[al.local_id()] = x[i]
    al.barrier()
    total = 0.0
    for j in range(2):
        total += twice(s[j])
    print(f"{i} has {total}")
    y[i] = total * SCALE

x, y = np.arange(16, dtype="f4")[::2], np.zeros(8, "f4")
k(x, y, grid=2)
print("done", y[7])
"""


def debugged(folder, commands, job=JOB, options=(), device="debug"):
    """What pdb answers to each command. The first is what comes before any."""
    (folder / "job.py").write_text(job)
    environment = os.environ | {"ANYDEVICE_DEVICE": device, "PYTHONBREAKPOINT": "", "HOME": str(folder)}
    typed = "".join(f"{command}\n" for command in commands)
    command = [sys.executable, *options, "job.py"]
    done = subprocess.run(command, input=typed, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)
    return [*(answer.strip() for answer in done.stdout.split("(Pdb) ")), done.stderr]


def stops(answers):
    return [f"{name} {line}" for each in answers for line, name in re.findall(r"^> .*\((\d+)\)(\S*)\(", each, re.M)]


# From Python 3.13, pdb stops on the line of `breakpoint()`, and not on the next.
ON = ["next"] * (sys.version_info >= (3, 13))


def test_a_breakpoint_shows_the_users_own_variables(tmp_path):
    commands = ["p i, unused, SCALE", "p x.tolist(), s.tolist()", "p __thread__", "p sorted(locals())", "list", "where"]
    answers = debugged(tmp_path, [*ON, *commands, "continue"])[len(ON) :]
    assert stops(answers[:1]) == ["k 17"]
    assert answers[1:5] == [
        "(2, (102, 0.5), 3)",
        "([0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0], [0.0, 2.0, 0.0, 0.0])",
        "'thread 2 (block 0)'",
        "['__thread__', 'i', 's', 'unused', 'x', 'y']",
    ]
    assert re.search(r"17 +->\s+s\[al.local_id\(\)\] = x\[i\]", answers[5])
    assert "job.py(26)<module>" in answers[6]
    assert answers[7].splitlines()[-2:] == ["7 has 36.0", "done 108.0"]


def test_next_stays_with_its_thread_over_barriers_loops_and_helpers(tmp_path):
    answers = debugged(tmp_path, [*ON, *["next"] * 5, "p i, j, total", *["next"] * 3, "continue"])[len(ON) :]
    assert stops(answers) == [f"k {line}" for line in (17, 18, 19, 20, 21, 20, 21, 22, 23)]
    assert answers[6].startswith("(2, 1, 0.0)")
    assert answers[9].startswith("2 has 4.0")  # At once, where a sync would be too late.


def test_step_goes_into_a_helper_and_up_to_its_caller(tmp_path):
    commands = ["tbreak 21, i == 5 and j == 1", "continue", "step", "step", "p v", "up", "p total", "down", "return"]
    answers = debugged(tmp_path, [*commands, "p w", "next", "continue"])
    assert stops(answers[1:6]) == ["k 21", "twice 7", "twice 8"]
    assert (answers[5], stops(answers[6:7]), answers[7], answers[10]) == ("10.0", ["k 21"], "16.0", "20.0")
    assert stops(answers[11:]) == ["k 22"]


@pytest.mark.parametrize(("value", "shown"), [("w", "0.0"), ("w + 1", "<w + 1>"), ("(w, 3)[0]", "<(w, 3)[0]>")])
def test_a_helpers_return_shows_its_variable_or_else_its_source(tmp_path, value, shown):
    job = JOB.replace("return w", f"return {value}")
    answers = debugged(tmp_path, ["tbreak 8", "continue", "return", "continue"], job)
    assert answers[3].splitlines()[1].endswith(f"twice()->{shown}")


def test_each_breakpoint_stops_where_it_does_in_python_and_the_host_goes_on(tmp_path):
    job = JOB.replace("i == 2", "i in (2, 6)") + "breakpoint()\nprint(1)\nk(x, y, grid=2)\nprint(2)\n"
    answers = debugged(tmp_path, [*["continue"] * 2, "break 31", *["continue"] * 3, "clear 1", "continue"], job)
    inside, outside = f"k {17 - len(ON)}", f"<module> {29 - len(ON)}"
    assert stops(answers)[:6] == [inside, inside, outside, inside, inside, "<module> 31"]
    assert not answers[-1]


def test_a_step_past_the_last_thread_comes_back_to_the_host(tmp_path):
    answers = debugged(tmp_path, ["break 23, i == 7", "continue", "next", "next", "p float(y[0])", "continue"])
    assert (stops(answers[2:]), answers[5]) == (["k 23", "k 23", "<module> 27"], "12.0")


def test_a_line_is_a_breakpoint_with_no_edit(tmp_path):
    job = JOB.replace("breakpoint()", "pass")
    commands = ["break 9", "continue", "up", "p i", "clear 1", "break 23", "continue", "continue", "p i", "quit"]
    answers = debugged(tmp_path, commands, job, ["-m", "pdb"])
    assert (stops(answers[1:]), answers[4], answers[9]) == (["twice 9", "k 21", "k 23", "k 23"], "0", "1")


def test_post_mortem_is_in_the_kernel(tmp_path):
    job = JOB.replace("breakpoint()", "pass").replace("s[j]", "s[j + i]")
    answers = debugged(tmp_path, ["continue", "p i, j, s.tolist()", "quit", "quit"], job, ["-m", "pdb"])
    assert (stops(answers[1:2]), answers[2]) == (["k 21"], "(3, 1, [0.0, 2.0, 4.0, 6.0])")


def test_quit_ends_the_launch(tmp_path):
    *answers, errors = debugged(tmp_path, ["quit", "y"])
    assert "done" not in "".join(answers) and ("BdbQuit" in errors or not errors)


def test_a_saved_kernel_has_its_lines_and_the_stems_of_its_names(tmp_path):
    job = JOB.replace("k(x, y, grid=2)", "import pickle; pickle.loads(pickle.dumps(k))(x, y, grid=2)")
    answers = debugged(tmp_path, [*ON, "next", "p i, x.size, s.tolist()", "continue"], job)[len(ON) :]
    assert (stops(answers), answers[2]) == (["k 17", "k 18"], "(2, 8, [0.0, 2.0, 4.0, 0.0])")


def test_other_devices_pass_over_a_breakpoint(device):
    x = np.zeros(3, "int32")
    text = "def k(x: Array[i32]):\n    if x[al.global_id()] == 0:\n        breakpoint()\n    x[al.global_id()] = 1"
    pickle.loads(pickle.dumps(al.compile(text)))["k"](x, threads=3, device=device)
    assert x.tolist() == [1, 1, 1]


@al.func
def fetch(x, at):
    return x[at]


@al.kernel
def gather(x: al.Array[al.f32], y: al.Array[al.f32]):
    i = al.global_id()
    y[i] = fetch(x, 2 * i)


def kernel_frames(error):
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][-2:]
    return [(each.name, each.line) for each in traceback.extract_tb(error.__traceback__)[-2:]], frames[-1].f_locals


def test_a_failed_check_waits_for_a_read_and_has_the_kernels_frames(open_device):
    dev, wasm = open_device("debug"), open_device("wasm")
    x, y = dev.upload(np.ones(5, "float32")), dev.alloc(4)
    gather(x, y, threads=4)
    x.fill(2)
    with pytest.raises(IndexError) as caught:
        y.read()
    lines, variables = kernel_frames(caught.value)
    assert lines == [("gather", "y[i] = fetch(x, 2 * i)"), ("fetch", "return x[at]")]
    assert (variables["at"], variables["x"].tolist()) == (6, [1] * 5)
    assert y.read().tolist() == [1, 1, 1, 0]
    with pytest.raises(IndexError) as theirs:
        gather(np.ones(5, "float32"), np.ones(4, "float32"), threads=4, device=wasm)
    assert str(caught.value) == str(theirs.value)


def test_a_race_has_the_kernels_frames():
    x = np.ones(8, "float32")
    with pytest.raises(registry.DeviceError, match="race") as caught:
        gather(x, x, threads=4, device="debug")
    lines, variables = kernel_frames(caught.value)
    assert (lines[-1], variables["i"]) == (("gather", "y[i] = fetch(x, 2 * i)"), 2)


class Wind(NamedTuple):
    push: al.vec3
    waves: al.Array[al.c64]


def test_variables_may_be_vectors_records_rows_and_either_of_two_arrays():
    @al.kernel
    def blow(p: al.Array[al.vec3], wind: Wind, a: al.Array2D[al.i32], b: al.Array2D[al.i32], n: int):
        v, z, row, bad, rng = p[1] + wind.push, wind.waves[0] * 1j, a[1], a[n], al.rng(1, 2)  # noqa: F841
        for _ in range(n):
            a, b = b, a
        p[n] = v

    p, a, wind = np.ones((2, 3), "f4"), np.int32([[1], [2]]), Wind((1, 2, 3), np.array([2 + 1j], "complex64"))
    with pytest.raises(IndexError) as caught:
        blow(p, wind, a, a * 10, 3, threads=1, device="debug")
    shown = kernel_frames(caught.value)[1]
    assert [shown[name].tolist() for name in ("p", "v", "row", "a")] == [[[1] * 3] * 2, [2, 3, 4], [2], [[10], [20]]]
    assert repr(shown["rng"]) == "Rng(seed=1, stream=2, words_drawn=0)"
    assert (shown["z"], shown["wind"].waves.tolist(), type(shown["bad"])) == (-1 + 2j, [2 + 1j], IndexError)


def test_each_text_that_is_compiled_shows_its_own_lines(open_device):
    dev = open_device("debug")
    for number in (1, 2):
        line = f"assert n == {number}, f'it is {{n}}'"
        al.compile(f"def k(n: i32):\n    {line}")["k"](0, threads=1, device=dev)
        with pytest.raises(registry.DeviceError, match="it is 0") as caught:
            dev.sync()
        assert kernel_frames(caught.value)[0][-1] == ("k", line)


def test_ctrl_c_stops_a_launch_and_shows_where_it_was():
    script = """if True:
        import traceback
        from anydevice import devices, lang as al
        dev = devices.get("debug")
        x = dev.alloc(1, "int32")
        k = al.compile("def k(x: Array[i32], n: i32):\\n    while n:\\n        x[0] += 1")["k"]
        k(x, 0, threads=1)
        for _ in range(2):
            try:
                print(flush=True)
                k(x, 1, threads=1)
            except KeyboardInterrupt as stop:
                assert traceback.extract_tb(stop.__traceback__)[-1].name == "k"
        assert x.item() > 0
    """
    assert interrupted(script) == 2
