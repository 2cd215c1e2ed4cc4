//! Connects to a Kubernetes cluster, and applies, awaits and deletes objects.
