site_name: mdskit
theme: readthedocs
validation:
  anchors: warn
nav:
  - Tutorial: index.md
  - Choosing a method: methods.md
  - Reading the diagnostics: diagnostics.md
  - Input files: files.md
  - Distances from features: distances.md
  - Outputs and saved maps: outputs.md
  - Figures and the report: figures.md
  - Groups and tests: groups.md
  - Judges and preferences: judges.md
  - From scikit-learn, scikit-bio or R: switching.md
  - Scale: scale.md
  - The mathematics: mathematics.md
  - API: api.md
  - Benchmarks: benchmarks.md
  - Architecture: architecture.md
