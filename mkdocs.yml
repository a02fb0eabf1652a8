site_name: pmbelm
site_description: Bayesian multiple-instance learning
strict: true
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions:
  - tables
  - pymdownx.superfences
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            merge_init_into_class: true
nav:
  - index.md
  - default-model.md
  - method.md
  - bayesian.md
  - data.md
  - model-files.md
  - studies.md
  - command-line.md
  - accuracy.md
  - performance.md
  - api.md
  - contributing.md
