apiVersion: v2
name: hello
description: A web server, a custom resource with its definition, and a hook
version: 1.0.0
appVersion: "1.28"
