//! Derives every random value of a render from one seed.
//!
//! Each call of a random function has a stream of its own, keyed by the chain of templates that led to it, the
//! function, and how many such calls came before. So a value survives edits elsewhere in the chart. Stacks keep the
//! seed and expect the same passwords from it for ever: **this derivation, how each function reads its stream,
//! and the IDs of draws are a stored format.**

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use aws_lc_rs::{digest, hmac};
use foldhash::HashMap;
use jiff::Timestamp;
use keelson_gotemplate::{Engine, Result};

use super::Environment;

const FORMAT: &[u8] = b"keelson random 1";

/// One call of a random function or of `now`, and what it gave.
#[derive(Clone, Debug, Default)]
pub struct Draw {
    /// Names the call in every render of the chart, whatever the seed.
    pub id: String,
    pub function: &'static str,
    /// The innermost template.
    pub template: String,
    /// Counts the function's calls in that template from 1, for each way to it.
    pub ordinal: u64,
    /// Empty for `now`, and only the hash for `htpasswd`.
    pub text: String,
    /// A certificate's key.
    pub key: Option<String>,
    /// The draw that gave a certificate's authority.
    pub issuer: Option<String>,
    /// What `randInt` chose from.
    pub range: Option<Range<i64>>,
}

/// What one draw is to go by, in place of the render's seed and clock.
#[derive(Clone)]
pub struct Choice {
    pub seed: [u8; 32],
    pub now: Timestamp,
    /// What the draw gave in an earlier revision, and is to give again.
    pub text: Option<String>,
    /// The key of such a certificate. Without it an authority cannot sign.
    pub key: Option<String>,
}

pub(super) struct Chance<'host> {
    environment: &'host dyn Environment,
    seed: OnceCell<[u8; 32]>,
    calls: RefCell<HashMap<String, u64>>,
}

/// A draw that is being made.
pub(super) struct Call<'a, 'host> {
    chance: &'a Chance<'host>,
    site: Vec<u8>,
    pub draw: Draw,
    pub choice: Option<Choice>,
}

impl<'host> Chance<'host> {
    pub(super) fn new(environment: &'host dyn Environment) -> Self {
        Self { environment, seed: OnceCell::new(), calls: RefCell::default() }
    }

    /// The call of `function` that the engine is making.
    pub(super) fn call(&self, engine: &Engine, function: &'static str) -> Call<'_, 'host> {
        let names = engine.call_chain().iter().map(|name| name.as_bytes());
        let mut site = Vec::new();
        for part in [FORMAT, function.as_bytes()].into_iter().chain(names) {
            site.extend_from_slice(&(part.len() as u64).to_be_bytes());
            site.extend_from_slice(part);
        }
        let place = hex::encode(&digest::digest(&digest::SHA256, &site).as_ref()[..12]);
        let ordinal = *self.calls.borrow_mut().entry(place.clone()).and_modify(|count| *count += 1).or_insert(1);
        let template = engine.call_chain().last().map(ToString::to_string).unwrap_or_default();
        let draw = Draw { id: format!("{place}-{ordinal}"), function, template, ordinal, ..Draw::default() };
        Call { chance: self, site, choice: self.environment.choice(&draw.id), draw }
    }

    /// Draws a text, unless the host has kept one.
    pub(super) fn text(
        &self,
        engine: &Engine,
        function: &'static str,
        make: impl FnOnce(Stream) -> Result<String>,
    ) -> Result<String> {
        self.text_that(engine, function, |_| true, make)
    }

    /// For a text that depends on the function's arguments: a kept one counts only if it `fits` them.
    pub(super) fn text_that(
        &self,
        engine: &Engine,
        function: &'static str,
        fits: impl FnOnce(&str) -> bool,
        make: impl FnOnce(Stream) -> Result<String>,
    ) -> Result<String> {
        self.call(engine, function).text(fits, make)
    }

    pub(super) fn now(&self, engine: &Engine) -> Timestamp {
        let call = self.call(engine, "now");
        let now = call.now();
        self.environment.drawn(call.draw);
        now
    }
}

impl Call<'_, '_> {
    pub(super) fn text(
        mut self,
        fits: impl FnOnce(&str) -> bool,
        make: impl FnOnce(Stream) -> Result<String>,
    ) -> Result<String> {
        let kept = self.choice.as_mut().and_then(|choice| choice.text.take()).filter(|kept| fits(kept));
        let text = kept.map_or_else(|| make(self.stream()), Ok)?;
        self.chance.environment.drawn(Draw { text: text.clone(), ..self.draw });
        Ok(text)
    }

    pub(super) fn stream(&self) -> Stream {
        let Chance { environment, seed, .. } = self.chance;
        let seed = self.choice.as_ref().map_or_else(|| seed.get_or_init(|| environment.seed()), |choice| &choice.seed);
        let site = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, seed), &self.site);
        Stream::new(&[site.as_ref(), &self.draw.ordinal.to_be_bytes()].concat())
    }

    pub(super) fn now(&self) -> Timestamp {
        self.choice.as_ref().map_or_else(|| self.chance.environment.now(), |choice| choice.now)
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
