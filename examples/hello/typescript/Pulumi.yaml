name: hello
description: Installs a local chart as a Helm release
runtime: nodejs
