//! Issues the certificates of one render.
//!
//! Many charts generate a certificate and then do not use it, and its key takes longer than all the rest of the
//! render. So a certificate is made when a template first looks at it. That does not change its bytes.

use std::cell::RefCell;
use std::rc::Rc;

use jiff::Timestamp;
use keelson_gotemplate::{Engine, Result, Str};

use super::certificate::{Certificate, Request};
use super::key::{Algorithm, PrivateKey};
use crate::functions::Environment;
use crate::functions::chance::Chance;

const KEY: Algorithm = Algorithm::Rsa { bits: 2048 };
/// Work that was put off cannot be cancelled, so only this much is.
const MAX_DEFERRED: usize = 16;

pub(super) struct Authority<'host> {
    environment: &'host dyn Environment,
    chance: Rc<Chance<'host>>,
    /// Each certificate with its common name and its expiry.
    issued: RefCell<Vec<(Certificate, Str, Timestamp)>>,
}

impl<'host> Authority<'host> {
    pub(super) fn new(environment: &'host dyn Environment, chance: Rc<Chance<'host>>) -> Self {
        Self { environment, chance, issued: RefCell::default() }
    }

    /// Issues a certificate for `key`, or for a new one.
    pub(super) fn issue(
        &self,
        engine: &Engine,
        function: &str,
        request: Request,
        key: Option<Str>,
    ) -> Result<Certificate> {
        let mut stream = self.chance.stream(engine, function);
        let validity = request.validity(self.environment.now())?;
        let common_name = request.common_name()?;
        let certificate = if key.is_none() && request.has_sound_issuer() && self.issued.borrow().len() < MAX_DEFERRED {
            Certificate::deferred(move || {
                let pair = PrivateKey::generate(KEY, &mut stream, &|| Ok(()))
                    .and_then(|key| request.issue(&key, &mut stream, validity));
                pair.expect("a checked request can be signed with keys that were generated here")
            })
        } else {
            let key = match key {
                Some(pem) => PrivateKey::from_pem(&pem)?,
                None => PrivateKey::generate(KEY, &mut stream, &|| engine.check_cancelled())?,
            };
            request.issue(&key, &mut stream, validity)?.into()
        };
        self.issued.borrow_mut().push((certificate.clone(), common_name, validity[1]));
        Ok(certificate)
    }
}

/// Only at the end is it known which certificates were used.
impl Drop for Authority<'_> {
    fn drop(&mut self) {
        for (_, common_name, expires) in self.issued.get_mut().iter().filter(|(certificate, ..)| certificate.is_made())
        {
            self.environment.certificate_generated(&common_name.to_str_lossy(), *expires);
        }
    }
}
