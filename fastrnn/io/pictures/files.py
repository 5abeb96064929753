"""Many trees as one file of HTML, SVG or LaTeX."""

from collections.abc import Callable, Collection
from typing import Any, Protocol

from fastrnn.io.pictures import html as page
from fastrnn.io.pictures import latex, svg
from fastrnn.io.pictures.figure import preorder
from fastrnn.tree.tree import Tree


class Writer(Protocol):
    """A file is `head()`, then `place(figure(tree))` for each tree in order, then `tail()`."""

    def head(self) -> str: ...

    def figure(self, tree: Tree, select: Collection[str] = (), note: str = "") -> Any:
        """A picture of a tree under a note, with some labels marked. Any thread may call this."""

    def place(self, picture: Any) -> str: ...

    def tail(self) -> str: ...


class HtmlWriter:
    """A page with a figure for each tree."""

    def head(self) -> str:
        return page.HEAD

    def figure(self, tree: Tree, select: Collection[str] = (), note: str = "") -> str:
        return page.figure(tree, select, note)

    def place(self, picture: str) -> str:
        return picture

    def tail(self) -> str:
        return page.TAIL


class LatexWriter:
    """A document with a page for each tree."""

    def head(self) -> str:
        return latex.HEAD

    def figure(self, tree: Tree, select: Collection[str] = (), note: str = "") -> str:
        return latex.draw(preorder(tree, select), note)

    def place(self, picture: str) -> str:
        return picture

    def tail(self) -> str:
        return latex.TAIL


class SvgWriter:
    """An image of the trees one below another. It starts with its size, so all come at the end."""

    def __init__(self) -> None:
        self._pictures: list[svg.Picture] = []

    def head(self) -> str:
        return ""

    def figure(self, tree: Tree, select: Collection[str] = (), note: str = "") -> svg.Picture:
        return svg.draw(preorder(tree, select), note)

    def place(self, picture: svg.Picture) -> str:
        self._pictures.append(picture)
        return ""

    def tail(self) -> str:
        return svg.document(self._pictures)


WRITERS: dict[str, Callable[[], Writer]] = {
    "html": HtmlWriter,
    "latex": LatexWriter,
    "svg": SvgWriter,
}
