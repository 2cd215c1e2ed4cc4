//! Derives every random value of a render from one seed.
//!
//! Each call of a random function has a stream of its own, keyed by the chain of templates that led to it, the
//! function, and how many such calls came before. So a value survives edits elsewhere in the chart. Stacks keep the
//! seed and expect the same passwords from it for ever: **this derivation, and how each function reads its stream,
//! are a stored format.**

use std::cell::{OnceCell, RefCell};

use aws_lc_rs::hmac;
use foldhash::HashMap;
use keelson_gotemplate::Engine;

use super::Environment;

const FORMAT: &[u8] = b"keelson random 1";

pub(super) struct Chance<'host> {
    environment: &'host dyn Environment,
    key: OnceCell<hmac::Key>,
    calls: RefCell<HashMap<Vec<u8>, u64>>,
}

impl<'host> Chance<'host> {
    pub(super) fn new(environment: &'host dyn Environment) -> Self {
        Self { environment, key: OnceCell::new(), calls: RefCell::default() }
    }

    /// The stream for the call of `function` that the engine is making.
    pub(super) fn stream(&self, engine: &Engine, function: &str) -> Stream {
        let names = engine.call_chain().iter().map(|name| name.as_bytes());
        let mut site = Vec::new();
        for part in [FORMAT, function.as_bytes()].into_iter().chain(names) {
            site.extend_from_slice(&(part.len() as u64).to_be_bytes());
            site.extend_from_slice(part);
        }
        let key = self.key.get_or_init(|| hmac::Key::new(hmac::HMAC_SHA256, &self.environment.seed()));
        let site = hmac::sign(key, &site);
        let mut calls = self.calls.borrow_mut();
        let count = calls.entry(site.as_ref().to_vec()).or_default();
        *count += 1;
        Stream::new(&[site.as_ref(), &count.to_be_bytes()].concat())
    }
}

/// Unpredictable bytes: HMAC-SHA256 of a counter.
pub(super) struct Stream {
    key: hmac::Key,
    blocks: u64,
    unread: std::vec::IntoIter<u8>,
}

impl Stream {
    pub(super) fn new(secret: &[u8]) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, secret), blocks: 0, unread: Vec::new().into_iter() }
    }

    fn byte(&mut self) -> u8 {
        loop {
            if let Some(byte) = self.unread.next() {
                return byte;
            }
            self.unread = Vec::from(hmac::sign(&self.key, &self.blocks.to_be_bytes()).as_ref()).into_iter();
            self.blocks += 1;
        }
    }

    pub(super) fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.byte()).collect()
    }

    pub(super) fn array<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.byte())
    }

    /// A number below `bound`, which must be positive. Each is equally likely.
    pub(super) fn below(&mut self, bound: u64) -> u64 {
        let bits = u64::BITS - (bound - 1).leading_zeros();
        let mask = u64::MAX.checked_shr(u64::BITS - bits).unwrap_or(0);
        loop {
            let number = (0..bits.div_ceil(8)).fold(0, |number, _| number << 8 | u64::from(self.byte())) & mask;
            if number < bound {
                return number;
            }
        }
    }
}
