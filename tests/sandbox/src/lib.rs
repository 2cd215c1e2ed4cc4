//! A real Kubernetes control plane on loopback, and the programs that tests need.
