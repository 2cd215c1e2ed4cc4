"""Registers what resources.json lists, by token, so that no subject pays for loading an SDK."""

import json
from pathlib import Path

import pulumi

plan = json.loads(Path("resources.json").read_text())
provider = pulumi.ProviderResource(plan["package"], "provider", plan["config"])
for name, inputs in plan["resources"].items():
    if plan["component"]:
        options = pulumi.ResourceOptions(providers=[provider])
        pulumi.ComponentResource(plan["type"], name, inputs, options, remote=True)
    else:
        pulumi.CustomResource(plan["type"], name, inputs, pulumi.ResourceOptions(provider=provider))
