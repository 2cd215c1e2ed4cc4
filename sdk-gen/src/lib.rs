//! Generates SDKs from a Pulumi package schema.
