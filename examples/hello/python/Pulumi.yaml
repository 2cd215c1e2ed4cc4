name: hello
description: Installs a local chart as a Helm release
runtime:
  name: python
  options:
    virtualenv: venv
