site_name: evidframe
site_description: A typed, extensible framework for Dempster-Shafer evidence theory
use_directory_urls: false # so that the built site opens from a folder

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

extra_css: [style.css]

nav:
  - index.md
  - tutorial.md
  - Add a method:
      - guides/extending.md
      - guides/plugin-tutorial.md
  - Compose a pipeline:
      - guides/composing.md
      - guides/choosing-a-rule.md
      - guides/decision-costs.md
      - guides/frames.md
  - Check the types:
      - guides/types.md
      - guides/complex-and-open.md
      - guides/dsm.md
  - Fuse experts and sensors:
      - guides/fuse-files.md
      - guides/assessment.md
      - guides/streams.md
      - guides/occupancy-grid.md
      - guides/rasters.md
      - guides/networks.md
  - Learn from data:
      - guides/classify-files.md
      - guides/classifiers.md
      - guides/learned.md
      - guides/generators.md
      - guides/clustering.md
      - guides/gradients.md
      - guides/experiments.md
  - The papers:
      - papers/definitions.md
      - papers/departures.md
      - papers/axioms.md
      - papers/reproduction.md
  - Reference:
      - glossary.md
      - reference/methods.md
      - reference/api.md
      - reference/api-extending.md
      - reference/api-applications.md
      - reference/formats.md
      - reference/json.md
      - reference/limits.md
      - reference/speed.md
      - guides/from-pyds.md
  - changelog.md
  - contributing.md

markdown_extensions:
  - attr_list
  - l2m4m:LaTeX2MathMLExtension # formulas become MathML, so the pages load nothing
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
