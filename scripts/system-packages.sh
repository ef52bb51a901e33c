#!/bin/sh
# Installs the CPU drivers that stand in for a GPU, and a browser, where it may.
# Elsewhere it prints the command, and never fails.
# Usage: system-packages.sh [vulkan] [opencl] [chromium]
[ "$(uname -s)" = Linux ] || exit 0

missing=
for wanted; do
    case $wanted in
    vulkan)
        ls /usr/share/vulkan/icd.d/lvp_icd*.json >/dev/null 2>&1 || missing="$missing mesa-vulkan-drivers libvulkan1" ;;
    opencl)
        ls /etc/OpenCL/vendors/*.icd >/dev/null 2>&1 || missing="$missing pocl-opencl-icd" ;;
    chromium)
        command -v "${ANYDEVICE_CHROMIUM:-chromium}" >/dev/null || missing="$missing chromium" ;;
    esac
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    # shellcheck disable=SC2086
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing >/dev/null && exit 0
fi
echo "Going on with the devices that are here. For the rest, on Debian or Ubuntu: sudo apt-get install$missing"
