name: clusters
description: Installs one chart in several clusters
runtime: nodejs
