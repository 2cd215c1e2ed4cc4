"""Installs a local chart as a Helm release."""

import pulumi
import pulumi_keelson as keelson

hello = keelson.Release("hello", chart="../chart", values={"message": "Hello from Python", "replicas": 2})

pulumi.export("revision", hello.status.revision)
pulumi.export("notes", hello.notes)
