"""Reading a file of named patterns, as `fastrnn complexity --patterns` takes it."""

from __future__ import annotations

from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.io.files import display_name, read_lines
from fastrnn.syntax.grammar import PatternError, parse_pattern


def read_patterns(path: FilePath) -> dict[str, str]:
    """Each line's name and pattern. Blank lines and lines that start with `#` are ignored."""
    patterns: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        place = f"{display_name(path)}, line {number}"
        name, _, pattern = (_unquoted(part.strip()) for part in line.strip().partition("\t"))
        if not (name and pattern):
            raise InputError(f"{place}: expected a name, a tab and a pattern")
        if "<" in name or ">" in name:
            raise InputError(
                f"{place}: the name {name!r} looks like a pattern; the name comes first"
            )
        if (name.lower(), pattern.lower()) == ("name", "pattern") and not patterns:
            continue  # a header
        if name in patterns:
            raise InputError(f"{place}: an earlier pattern has the name {name!r} too")
        try:
            parse_pattern(pattern)
        except PatternError as error:
            raise InputError(f"{place}: {error}") from None
        patterns[name] = pattern
    if not patterns:
        raise InputError(f"{display_name(path)}: it holds no patterns")
    return patterns


def _unquoted(cell: str) -> str:
    """A cell without the quotes that a spreadsheet, or the habit of a shell, puts around it."""
    if len(cell) > 2 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"').strip()
    if cell[:1] == cell[-1:] == "'" and " " in cell and "'" not in cell[1:-1]:
        return cell[1:-1].strip()
    return cell
