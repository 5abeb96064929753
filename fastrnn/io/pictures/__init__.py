"""Drawings of trees: for a terminal, and as HTML, SVG or LaTeX."""
