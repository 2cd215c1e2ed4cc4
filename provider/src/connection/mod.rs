//! From the provider's configuration to its cluster, and never to another one.

mod config;
mod departure;
mod link;
mod record;
mod reference;
mod settings;
mod unknown;

pub use self::config::{check_config, diff_config};
pub use self::link::{Link, Probe};
pub use self::record::IDENTITY_KEY;
pub use self::reference::OwnProvider;
pub use self::unknown::restore_unknowns;
