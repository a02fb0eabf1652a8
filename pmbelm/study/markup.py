"""Tables of text as Markdown and LaTeX, in which users' names stay text."""

import re

import pandas as pd

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, the line break before it would take these for its own options.
    "[": "{[}",
    "*": "{*}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}


def markdown_table(cells: pd.DataFrame, n_names: int) -> str:
    """Write a table whose columns are numbers, and so set right, after the first `n_names`."""
    rule = [":--"] * n_names + ["--:"] * (cells.shape[1] - n_names)
    header, *body = ([_markdown(cell) for cell in row] for row in _rows(cells))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def latex_table(cells: pd.DataFrame, n_names: int) -> str:
    """Write a ``tabular`` for the booktabs package, aligned as by `markdown_table`."""
    table = str.maketrans(_LATEX)
    header, *body = (
        " & ".join(cell.translate(table) for cell in row) + r" \\" for row in _rows(cells)
    )
    begin = rf"\begin{{tabular}}{{{'l' * n_names}{'r' * (cells.shape[1] - n_names)}}}"
    return "\n".join(
        [begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    )


def _rows(cells: pd.DataFrame) -> list[list[str]]:
    return [
        [" ".join(str(cell).split()) for cell in row] for row in [cells.columns, *cells.to_numpy()]
    ]


def _markdown(text: str) -> str:
    text = re.sub(r"([\\`*\[\]|~$]|\b_|_\b)", r"\\\1", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
