site_name: mdskit
theme: readthedocs
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - Tutorial: index.md
  - Choosing a method: methods.md
  - Samples and ids: samples.md
  - Reading the diagnostics: diagnostics.md
  - Input files: files.md
  - Distances from features: distances.md
  - A microbiome study: microbiome.md
  - Outputs and saved maps: outputs.md
  - Figures: figures.md
  - The report: report.md
  - Groups and tests: groups.md
  - Judges and preferences: judges.md
  - From scikit-learn, scikit-bio or R: switching.md
  - Scale: scale.md
  - The mathematics: mathematics.md
  - API:
      - Overview: api/index.md
      - Input: api/input.md
      - Methods: api/methods.md
      - Maps: api/maps.md
      - Statistics: api/statistics.md
      - Estimators: api/estimators.md
  - Benchmarks: benchmarks.md
  - Architecture: architecture.md
