"""Draws docs/performance.svg from the tables of docs/performance.md: each ratio that has a target, beside it."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
# | what | device | ours | peer | theirs | ratio | target |
ROW = re.compile(r"^\| ([^|]+) \| ([^|]+) \|[^|]*\| ([^|]+) \|[^|]*\| ([\d.]+)x \| ([\d.]+)x (\S+) \|$", re.M)


def main() -> None:
    rows = ROW.findall(PAGE.read_text(encoding="utf-8"))[::-1]
    labels = [f"{device}: {what}, beside {peer}".replace("`", "") for what, device, peer, *_ in rows]
    ratios, targets = ([float(row[column]) for row in rows] for column in (3, 4))
    places = range(len(rows))

    plt.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "anydevice"})
    figure, axes = plt.subplots(figsize=(10, 0.24 * len(rows) + 1), layout="constrained")
    colours = ["#2166ac" if row[5] == "met" else "#d6604d" for row in rows]
    axes.hlines(places, targets, ratios, colors=colours)
    axes.scatter(targets, places, marker="|", s=90, color="black", label="target", zorder=3)
    axes.scatter(ratios, places, color=colours, label="measured", zorder=3)
    for place, ratio, target in zip(places, ratios, targets, strict=True):
        axes.text(max(ratio, target) * 1.08, place, f"{ratio:.3g}x", va="center")
    axes.axvline(1, color="0.8", zorder=0)
    axes.set_xscale("log")
    ticks = [0.2, 0.5, 1, 2, 5, 10, 20, 50]
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.set_yticks(places, labels)
    axes.set(
        xlabel="the peer's time over ours (log scale)",
        ylim=(-1, len(rows)),
        xlim=(min(ratios) * 0.8, max(ratios) * 1.6),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
