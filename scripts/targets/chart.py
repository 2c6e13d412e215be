"""Draws the README's chart as SVG."""
import html
from typing import Sequence


def draw(speedups: dict[str, list[float]], legend: Sequence[tuple[str, str]], versions: str) -> str:
    """A group of bars for each array, all on one scale. `legend` has each bar's heading and colour."""
    width, left, longest, top, bar, gap = 760, 175, 520, 90, 13, 10
    group = bar * len(legend) + gap
    bottom = top + group * len(speedups)
    scale = longest / max(1, *(max(each) for each in speedups.values()))
    title = "Write speed, as a multiple of HDF5 alone"
    lines = [f"<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{bottom + 28}' role='img'",
             f"     viewBox='0 0 {width} {bottom + 28}' font-family='Helvetica, Arial, sans-serif'",
             "     font-size='13' fill='#1f2328'>",
             f"<title>{title}</title>",
             "<rect width='100%' height='100%' rx='6' fill='white'/>",
             f"<text x='20' y='30' font-size='17' font-weight='bold'>{title}</text>",
             f"<text x='20' y='50' fill='#57606a'>Shuffle + gzip 4; 2 ranks; {html.escape(versions)}; "
             "not synced to disk</text>"]
    for column, (heading, colour) in enumerate(legend):
        x = left + 150 * column
        lines.append(f"<rect x='{x}' y='64' width='12' height='12' fill='{colour}'/>"
                     f"<text x='{x + 17}' y='75'>{heading}</text>")
    for row, (name, figures) in enumerate(speedups.items()):
        weight = " font-weight='bold'" if row == 0 else ""
        y = top + group * row
        lines.append(f"<text x='{left - 8}' y='{y + (group - gap) // 2 + 4}' text-anchor='end'{weight}>"
                     f"{html.escape(name)}</text>")
        for speedup, (_, colour) in zip(figures, legend):
            lines.append(f"<rect x='{left}' y='{y}' width='{speedup * scale:.1f}' height='{bar - 1}' "
                         f"fill='{colour}'/><text x='{left + speedup * scale + 5:.1f}' y='{y + 10}' "
                         f"font-size='11'{weight}>{speedup:.1f}&#215;</text>")
            y += bar
    lines += [f"<path d='M{left + scale:.1f} {top - 4}V{bottom}' stroke='#1f2328' stroke-dasharray='3'/>",
              f"<text x='{left + scale:.1f}' y='{bottom + 15}' text-anchor='middle'>HDF5 alone</text>",
              "</svg>"]
    return "\n".join(lines) + "\n"
