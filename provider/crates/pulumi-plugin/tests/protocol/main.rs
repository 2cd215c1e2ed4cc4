//! The plugin's side of the protocol, through its public API.

mod descriptors;
mod serving;
mod values;
