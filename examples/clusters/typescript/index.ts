// Installs one chart in several clusters, each a context of the kubeconfig.
//
//   pulumi config set contexts '["staging", "production"]'
import * as pulumi from "@pulumi/pulumi";
import * as keelson from "pulumi-keelson";

const contexts = new pulumi.Config().requireObject<string[]>("contexts");
export const revisions: Record<string, pulumi.Output<number>> = {};

for (const context of contexts) {
  const release = new keelson.Release(
    `hello-${context}`,
    { name: "hello", chart: "../../hello/chart", values: { message: `Hello from ${context}` } },
    { provider: new keelson.Provider(context, { context }) },
  );
  revisions[context] = release.status.revision;
}
