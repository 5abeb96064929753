# `make docs` builds the site in build/site. Any warning, such as a broken link, fails the build.
site_name: fastrnn
site_description: A fast constituency parser for ordinary CPUs
site_dir: build/site
strict: true
use_directory_urls: false # Pages can then be opened without a server.

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Commands:
      - input.md
      - parsing.md
      - search.md
      - complexity.md
  - Python:
      - api.md
      - integrations.md
      - reference.md
  - Training:
      - treebanks.md
      - training.md
      - own-language.md
  - Evidence:
      - models.md
      - results.md
      - papers.md
  - Project:
      - CHANGELOG.md
      - CONTRIBUTING.md

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # Headings get the anchors that GitHub gives them, so a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

hooks: [scripts/site_pages.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            docstring_style: numpy
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_source: false
            show_root_toc_entry: false
