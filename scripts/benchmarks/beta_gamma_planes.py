"""Map Brown's beta-gamma plane on several tables, side by side in one picture.

python scripts/benchmarks/beta_gamma_planes.py lung.csv srbct.csv notes/ -o planes.png
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

import instrumentfs as ifs
from instrumentfs.report.figures import plane_plot
from measuring import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("-k", type=int, default=10, help="features to select")
    options = parser.parse_args()
    figure = Figure(figsize=(4.6 * len(options.data), 3.9), layout="constrained")
    panels = figure.subfigures(1, len(options.data), squeeze=False)[0]
    rows = []
    for data, panel in zip(options.data, panels, strict=True):
        plane = ifs.beta_gamma_plane(data, options.k, group="none").to_dict()
        plane_plot(plane).draw(panel)
        panel.suptitle(data.stem, parse_math=False)
        cells = [accuracy for row in plane["accuracy"] for accuracy in row]
        named = {name: f"{each['accuracy']:.1%}" for name, each in plane["named"].items()}
        rows.append([data.stem, *named.values(), f"{min(cells):.1%} to {max(cells):.1%}"])
    figure.savefig(options.output, dpi=80)
    print(markdown_table(["data", *named, "all cells"], rows))


if __name__ == "__main__":
    main()
