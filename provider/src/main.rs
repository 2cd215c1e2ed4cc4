//! A Pulumi provider for Helm charts.

fn main() {}
