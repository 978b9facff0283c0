site_name: eventreid
site_description: Person re-identification with event cameras
site_dir: build/site
strict: true
use_directory_urls: false  # so that the pages also open from the disk

theme:
  name: readthedocs
  highlightjs: false  # it would come from a CDN; Pygments colours the code instead
extra_css: [site.css]

markdown_extensions:
  - codehilite:
      guess_lang: false
      noclasses: true
  - toc:
      permalink: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Overview: index.md
      - Installing: installing.md
      - Concepts: concepts.md
      - Common errors: errors.md
  - Walkthroughs:
      - Reproduce a paper: reproducing.md
      - Try a model of your own: first-model.md
      - From recordings to named people: identifying.md
  - Data:
      - Datasets: datasets.md
      - Converting: converting.md
      - Simulation: simulation.md
      - Event files: event-files.md
      - Recordings: recordings.md
      - Stores: store.md
      - Exporting: exporting.md
  - Networks:
      - Training: training.md
      - Scoring: scoring.md
      - Bundled models: models.md
      - Your own model: own-models.md
      - Using Python: python.md
  - At scale:
      - GPUs: gpu.md
      - Clusters: cluster.md
      - Reliability: reliability.md
  - Measurements:
      - Accuracy: results.md
      - Speed: benchmarks.md
      - Limits: limits.md
  - Reference:
      - Commands: cli.md
      - Python API: api.md
      - Development: development.md
