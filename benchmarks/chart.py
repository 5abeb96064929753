"""Draws the README's chart of accuracy against speed, from the tables of docs/results.md."""

from __future__ import annotations

import re

from machine import ROOT
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

MODELS = ("en", "en-large", "en-transformer")
RESULTS = (ROOT / "docs" / "results.md").read_text("utf-8")


def figure_after(start: str, section: str) -> float:
    """The first figure of the row that starts with these cells, below a heading."""
    row = re.search(rf"^## {section}$.*?^\| {start} \| ([\d,.]+) ", RESULTS, re.M | re.S)
    return float(row[1].replace(",", ""))


def main() -> None:
    figure = Figure((6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for model in MODELS:
        point = (
            figure_after(f"`{model}`[^|]*", "Speed"),
            figure_after(rf"`{model}` \| MASC test", "Accuracy"),
        )
        axes.plot(*point, "o", color="tab:blue")
        axes.annotate(model, point, xytext=(0, 8), textcoords="offset points", ha="center")
    supar = figure_after("SuPar", "Speed")
    axes.axvline(supar, color="grey", linestyle="--")
    axes.text(1.1 * supar, 0.05, "SuPar's speed", transform=axes.get_xaxis_transform())
    axes.set(xscale="log", xlabel="Tokens a second, on one core", ylabel="F1 on MASC test")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.margins(0.15, 0.2)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastrnn"}):
        figure.savefig(ROOT / "docs" / "models.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
