apiVersion: v2
name: chart
version: 1.0.0
dependencies:
  - {name: sub, version: ^1, alias: other, import-values: [a]}
