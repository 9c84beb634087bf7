site_name: instrumentfs
site_description: Timbre features, feature selection and instrument recognition
use_directory_urls: false  # so that the site opens from disk

theme:
  name: material
  font: false  # nothing is fetched
  features: [content.code.copy, navigation.sections, navigation.footer]

extra_css: [site.css]

nav:
  - Start here: index.md
  - Walk-throughs:
      - A thesis experiment: thesis.md
      - A timbre space: timbre-space.md
      - Sorting a sample library: sorting.md
      - Selecting features in any table: any-table.md
  - Guides:
      - Input: input.md
      - The study: study.md
      - Features: features.md
      - Selection: selection.md
      - Naming instruments: recognition.md
      - A sample library: library.md
      - Python: python.md
  - Reference:
      - Commands: commands.md
      - API reference: api.md
      - Model card: model-card.md
      - Speed and scale: speed.md
      - Troubleshooting and glossary: troubleshooting.md
      - Architecture: architecture.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

hooks: [scripts/manual/site_hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [scripts/manual/site_hooks.py]
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            separate_signature: true
            show_source: false
            show_bases: false
