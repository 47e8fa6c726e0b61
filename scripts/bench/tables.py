"""Figures as Markdown tables, ready for the docs."""


def table(title, columns):
    print(f"\n{title}\n\n| | {columns} |\n|---|{'---|' * (columns.count('|') + 1)}")


def row(name, *cells):
    cells = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
