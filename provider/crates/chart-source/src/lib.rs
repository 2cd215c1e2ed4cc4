//! Fetches charts from repositories and registries.
