#!/bin/sh
# Tests a copy of this checkout, installed in a new virtual environment with the oldest or the newest dependencies
# that pyproject.toml allows. The environment is made in $WORK, and kept, or else in a temporary folder.
# Usage: test-versions.sh oldest|newest PYTHON [arguments of pytest]
set -eu
case ${1-}:${2+given} in
oldest:given | newest:given) ;;
*) echo "usage: $0 oldest|newest PYTHON [arguments of pytest]" >&2 && exit 2 ;;
esac
age=$1 python=$2
shift 2
[ $# != 0 ] || set -- -m "not slow" --pyargs ./tests anydevice.conformance

if [ -z "${WORK-}" ]; then
    WORK=$(mktemp -d)
    trap 'rm -rf "$WORK"' EXIT
fi
mkdir -p "$WORK/$age"
work=$(cd "$WORK/$age" && pwd)
"$python" -m venv --clear "$work/venv"
python=$work/venv/bin/python
rm -rf "$work/source"
mkdir "$work/source"
cd "$(dirname "$0")/.."
git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$work/source"
cd "$work/source"

# Prints the requirements of an extra, or without one the project's own. For the oldest, each floor becomes a pin.
requirements() {
    "$python" - "$age" "$@" <<'PYTHON'
import re, sys, tomllib

age, *extra = sys.argv[1:]
with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
for requirement in project["optional-dependencies"][extra[0]] if extra else project["dependencies"]:
    if age == "oldest":
        # No release has the floor's own number: NVIDIA's last one counts builds, and setuptools 77 starts at 77.0.1.
        pin = r"==\1.*" if requirement.startswith(("nvidia-", "setuptools")) else r"==\1"
        requirement = re.sub(r">=(\d+\.[\d.]+)", pin, re.sub(r">=(\d+)(?![\d.])", r">=\1.0", requirement))
    if not requirement.startswith(("ruff", "pyright")):
        print(requirement)
PYTHON
}
install() { "$python" -m pip install --quiet --disable-pip-version-check "$@"; }
without() { echo "Going on without $1, which does not install here: its tests will skip."; }

{ requirements && requirements conformance; } >"$work/needed.txt"
install --requirement "$work/needed.txt" .
{ requirements cpu && requirements dev | grep -v ^numba; } | while read -r tool; do
    install --constraint "$work/needed.txt" --only-binary :all: "$tool" || without "$tool"
done
{ requirements cuda && requirements cuda12 | grep ^nvidia-; } >"$work/cuda.txt" # Both NVRTCs, with one cuda-bindings.
install --constraint "$work/needed.txt" --only-binary :all: --requirement "$work/cuda.txt" || without CUDA
install --constraint "$work/needed.txt" --only-binary pyopencl ./examples/anydevice-opencl || without OpenCL
rm -rf build ./*.egg-info

"$python" --version
"$python" -m pip freeze
"$python" -m pytest "$@"
