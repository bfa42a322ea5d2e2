"""One picture of a run: every case's ratio, a row for each table."""

import statistics


def save(ratios_by_title, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.34 * len(ratios_by_title)), layout="constrained")
    axes = figure.subplots()
    for row, ratios in enumerate(ratios_by_title.values()):
        colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
        axes.scatter(ratios, [row] * len(ratios), c=colours, alpha=0.6, linewidths=0)
        axes.scatter(statistics.geometric_mean(ratios), row, c="black", marker="|", s=250)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_yticks(range(len(ratios_by_title)), ratios_by_title)
    axes.set(xscale="log", xlabel="the peer's time over mdplp's; a bar marks the geometric mean")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    figure.savefig(path)
