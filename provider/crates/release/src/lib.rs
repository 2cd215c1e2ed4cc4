//! Helm's release records, state machine and hooks.
