name: clusters
description: Installs one chart in several clusters
runtime:
  name: python
  options:
    virtualenv: venv
