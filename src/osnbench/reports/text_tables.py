"""Tables as Markdown, LaTeX and CSV. Whatever a name holds, it stays text."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from osnbench.core.files import write_text
from osnbench.reports.notices import printable
from osnbench.reports.tables import Cell, Table

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    # After a row's closing \\, a bracket or a star would be read as its argument.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def write_table(table: Table, folder: Path, notices: Sequence[str]) -> None:
    write_text(folder / f"{table.key}.md", markdown(table, notices))
    write_text(folder / f"{table.key}.tex", latex(table, notices))
    write_text(folder / f"{table.key}.csv", comma_separated(table))


def markdown(table: Table, notices: Sequence[str] = ()) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def show(cell: Cell) -> str:
        aside = cell.aside and f"({markdown_text(cell.aside)})"
        text = markdown_text(cell.text)
        return " ".join(filter(None, [text, cell.bracket, aside]))

    rule = ["--:" if table.is_numeric(c) else ":--" for c in range(len(table.columns))]
    header = line([markdown_text(name) for name in table.columns])
    body = "\n".join([header, line(rule), *(line([show(c) for c in row]) for row in table.rows)])
    texts = map(markdown_text, (table.caption, *table.notes, *notices))
    return "\n\n".join([body, *texts]) + "\n"


def markdown_text(text: str) -> str:
    """Escapes markup, HTML, maths and what would turn into a link or start a list."""
    special = r"[\\`*_\[\]<>|~&$#!@]|:(?=//|\w+:)|(?<=www)\.|^[-+=](?!\d)"
    return re.sub(special, r"\\\g<0>", printable(text).strip())


def latex(table: Table, notices: Sequence[str] = ()) -> str:
    def text(words: str) -> str:
        return re.sub("-(?=-)", "-{}", printable(words).translate(_LATEX))

    def show(cell: Cell) -> str:
        small = " ".join(filter(None, [cell.bracket, cell.aside]))
        return text(cell.text) + f" {{\\scriptsize {text(small)}}}" * bool(small)

    alignment = "".join("r" if table.is_numeric(c) else "l" for c in range(len(table.columns)))
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        f"\\caption{{{text(' '.join([table.caption, *table.notes, *notices]))}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        f"\\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(map(text, table.columns)) + r" \\",
        r"\midrule",
        *(" & ".join(map(show, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def comma_separated(table: Table) -> str:
    """Numbers in full, with interval limits and remarks in columns of their own."""
    columns: list[list] = []
    for number, name in enumerate(table.columns):
        cells = [row[number] for row in table.rows]
        numeric = table.is_numeric(number)
        columns.append([name, *(cell.value if numeric else cell.text for cell in cells)])
        if any(cell.interval for cell in cells):
            for side, end in enumerate(("low", "high")):
                columns.append([f"{name} {end}", *(c.interval and c.interval[side] for c in cells)])
        if any(cell.note or cell.aside for cell in cells):
            columns.append([f"{name} note", *(cell.note or cell.aside for cell in cells)])
    return csv_text(list(zip(*columns, strict=True)))


def csv_text(rows: Sequence[Sequence[object]]) -> str:
    def inert(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        # A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads.
        return re.sub(r"^(?=\s*[=+\-@])", "'", printable(cell))

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()
