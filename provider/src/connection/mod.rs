//! From the provider's configuration to its cluster, and never to another one.

mod config;
mod departure;
mod link;
mod record;
mod settings;

pub use self::config::{check_config, diff_config};
pub use self::link::{Link, Probe};
pub use self::record::IDENTITY_KEY;
