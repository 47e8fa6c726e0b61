"""The experiments' results as tables, saved as Markdown and JSON beside their plots."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

Cell = str | int | float | None


class ReportTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    places: int = 2

    def as_markdown(self) -> str:
        rule = ["---" if isinstance(cell, str) else "--:" for cell in self.rows[0]]
        lines = [self.header, rule, *([self._shown(cell) for cell in row] for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join(filter(None, [f"### {self.title}", self.note, grid]))

    def _shown(self, cell: Cell) -> str:
        if isinstance(cell, float):
            return f"{cell:.{self.places}f}"
        return "" if cell is None else str(cell)


class Chapter(NamedTuple):
    """One paper's results. Plots go by the names of their files."""

    title: str
    tables: Sequence[ReportTable]
    plots: Mapping[str, Figure]


def save(folder: Path, preface: str, chapters: Sequence[Chapter]) -> Path:
    parts = ["# The papers' experiments", preface]
    for title, tables, plots in chapters:
        parts += [f"## {title}", *(table.as_markdown() for table in tables)]
        for name, figure in plots.items():
            figure.savefig(folder / f"{name}.png")
            parts.append(f"![{figure.get_suptitle()}]({name}.png)")
    results = {
        table.title: [dict(zip(table.header, row, strict=True)) for row in table.rows]
        for chapter in chapters
        for table in chapter.tables
    }
    (folder / "results.json").write_text(json.dumps(results, indent=1), "utf-8")
    (report := folder / "report.md").write_text("\n\n".join(parts) + "\n", "utf-8")
    return report
