// Installs a local chart as a Helm release.
import * as keelson from "pulumi-keelson";

const hello = new keelson.Release("hello", {
  chart: "../chart",
  values: { message: "Hello from TypeScript", replicas: 2 },
});

export const revision = hello.status.revision;
export const notes = hello.notes;
