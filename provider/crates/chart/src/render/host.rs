//! What a render may ask of the world outside it.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value as Json;

use crate::functions::Environment;

/// The arguments of a template's `lookup`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lookup<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    /// Empty for all namespaces. It means nothing for a kind that has none.
    pub namespace: &'a str,
    /// Empty for a list of every object.
    pub name: &'a str,
}

/// A render's only view of the world. Its methods may block.
pub trait Host: Environment {
    /// The object or list that a template asks for, `None` when it does not exist, or the reason that ends the render.
    fn lookup(&self, _query: Lookup<'_>) -> Result<Option<Json>, String> {
        Ok(None)
    }

    /// The document at an HTTP URL that a `values.schema.json` refers to. Only a render with `fetch_schema_refs` asks.
    fn fetch_schema(&self, _url: &str) -> Result<Vec<u8>, String> {
        Err("this render has no network".to_owned())
    }

    /// Polled often. Once it is true the render ends with [`RenderError::Cancelled`](crate::RenderError::Cancelled).
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// The host of `helm template`: no cluster, the system's clock, and fresh randomness.
#[derive(Debug, Clone, Copy, Default)]
pub struct Offline;

impl Host for Offline {}

impl Environment for Offline {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn time_zone(&self) -> TimeZone {
        TimeZone::system()
    }

    fn seed(&self) -> [u8; 32] {
        let mut seed = [0; 32];
        // Going on without it would make every password the same.
        getrandom::fill(&mut seed).expect("the operating system gives random bytes");
        seed
    }
}
