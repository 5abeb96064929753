"""A hook for MkDocs that makes the README the home page, and adds the files that pages link to.

Links are written to work in the repository. The site has docs/ at its root, so they are rewritten.
A link to a file that does not exist is left as it is, for MkDocs to report.
"""

import posixpath
import re
from pathlib import Path

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
ROOT_PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"]
LINK_TARGET = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
EXAMPLE = re.compile(r"(?m)(?:\A|(?<=\n\n))>>> .*(?:\n.+)*")


class FenceExamples(Preprocessor):
    """Shows a docstring's `>>>` example as code. Markdown would take it for a quotation."""

    def run(self, lines: list[str]) -> list[str]:
        return EXAMPLE.sub(r"```pycon\n\g<0>\n```", "\n".join(lines)).split("\n")


class Examples(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(FenceExamples(md), "examples", 100)


def on_config(config: MkDocsConfig) -> None:
    config.markdown_extensions.append(Examples())


def site_path(path: str) -> str:
    """Where a file of the repository lies in the site. A browser would not show "NOTICE"."""
    if path == "README.md":
        return "index.md"
    return path.removeprefix("docs/") + ("" if Path(path).suffix else ".txt")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the pages at the repository's root, and every file that can be reached from a page."""
    pages = [f"docs/{page.src_uri}" for page in files.documentation_pages()]

    def add(path: str) -> None:
        if site_path(path) not in files.src_uris:
            files.append(File.generated(config, site_path(path), abs_src_path=str(ROOT / path)))
            if path.endswith(".md"):
                pages.append(path)

    def rewritten(page: str, target: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), target))
        if path.startswith(("..", "/")) or not (ROOT / path).is_file():
            return target
        add(path)
        return posixpath.relpath(site_path(path), posixpath.dirname(site_path(page)) or ".")

    for path in ROOT_PAGES:
        if (ROOT / path).is_file():
            add(path)
    for page in pages:
        file = files.src_uris[site_path(page)]
        file.content_string = LINK_TARGET.sub(
            lambda link, page=page: rewritten(page, link[0]), file.content_string
        )
    return files
