"""Draws doc/reference/performance.svg from the tables of doc/reference/performance.md."""

from typing import Dict, List

from common import CHECKOUT

PAGE = CHECKOUT / "doc/reference/performance.md"
EVENTS = {"`MPI_Sendrecv` with no peer (12 arguments)": "added per MPI call",
          "`MPI_Test`": "per failed poll", "by handle": "region by handle",
          "by handle, inside 16 others": "the same, 16 deep", "by name": "region by name"}
COLOURS = {"talp": "#0072b2", "DLB": "#e69f00", "Caliper": "#999999"}
LEFT, BAR_HEIGHT, PIXELS_PER_FLOOR = 150, 18, 30


def rows_by_label() -> Dict[str, Dict[str, str]]:
    """The first row of each label, as a map from its table's headers to its cells."""
    rows: Dict[str, Dict[str, str]] = {}
    header: List[str] = []
    for line in PAGE.read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells and header:
            rows.setdefault(cells[0], dict(zip(header, cells)))
        else:
            header = cells
    return rows


def main() -> None:
    rows = rows_by_label()
    shapes = []
    top = 34
    for label, title in EVENTS.items():
        shapes.append(f'<text x="{LEFT - 10}" y="{top + 13}" text-anchor="end">{title}</text>')
        for tool, colour in COLOURS.items():
            if cell := rows[label].get(tool):
                width = round(float(cell.rstrip("×")) * PIXELS_PER_FLOOR)
                shapes += [f'<rect x="{LEFT}" y="{top}" width="{width}" height="{BAR_HEIGHT - 2}"'
                           f' fill="{colour}"/>',
                           f'<text x="{LEFT + width + 6}" y="{top + 13}">{tool} {cell}</text>']
                top += BAR_HEIGHT
        top += 12
    floor = LEFT + PIXELS_PER_FLOOR
    PAGE.with_suffix(".svg").write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {top}"'
        ' font-family="sans-serif" font-size="13">',
        "<title>Cost per event, as a multiple of two readings of the cycle counter</title>",
        f'<rect width="720" height="{top}" fill="#fff"/>', *shapes,
        f'<path d="M{floor} 26V{top - 8}" stroke="#222" stroke-dasharray="2 3"/>',
        f'<text x="{floor - 30}" y="18">the floor: two readings of the cycle counter</text>',
        "</svg>", ""]))


if __name__ == "__main__":
    main()
