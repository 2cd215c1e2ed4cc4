"""Installs one chart in several clusters, each a context of the kubeconfig.

pulumi config set contexts '["staging", "production"]'
"""

import pulumi
import pulumi_keelson as keelson

contexts: list[str] = pulumi.Config().require_object("contexts")
revisions = {}

for context in contexts:
    release = keelson.Release(
        f"hello-{context}",
        name="hello",
        chart="../../hello/chart",
        values={"message": f"Hello from {context}"},
        opts=pulumi.ResourceOptions(provider=keelson.Provider(context, context=context)),
    )
    revisions[context] = release.status.revision

pulumi.export("revisions", revisions)
