//! Keelson's public types, and the Pulumi schema made from them.
