//! YAML read and written as Helm's libraries do.
