//! Private keys, in the PEM forms that Sprig reads and writes.

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair, RSA_PKCS1_SHA256, RsaKeyPair};
use keelson_gotemplate::{Error, Result};
use num_bigint::BigUint;

use super::der::{self, IDENTIFIER, INTEGER, NULL, OCTET_STRING, Reader, SEQUENCE, element, explicit, sequence};
use super::elliptic::{CURVES, Curve};
use super::primes::{self, CancelCheck};
use crate::functions::chance::Stream;

const RSA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";
const RSA_WITH_SHA256: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0b";
const ELLIPTIC: &[u8] = b"\x2a\x86\x48\xce\x3d\x02\x01";
const ED25519: &[u8] = b"\x2b\x65\x70";

#[derive(Clone, Copy)]
pub(super) enum Algorithm {
    Rsa { bits: usize },
    Dsa,
    Ecdsa,
    Ed25519,
}

pub(super) enum PrivateKey {
    Rsa { pkcs1: Vec<u8> },
    Dsa { der: Vec<u8> },
    Ecdsa { curve: &'static Curve, scalar: BigUint },
    Ed25519 { seed: [u8; 32] },
}

/// A key as a certificate holds it.
pub(super) struct PublicKey {
    pub(super) algorithm: Vec<u8>,
    pub(super) bytes: Vec<u8>,
}

impl PrivateKey {
    pub(super) fn generate(algorithm: Algorithm, stream: &mut Stream, check: CancelCheck) -> Result<Self> {
        Ok(match algorithm {
            Algorithm::Rsa { bits } => Self::Rsa { pkcs1: primes::generate_rsa(bits, stream, check)? },
            Algorithm::Dsa => Self::Dsa { der: primes::generate_dsa(stream, check)? },
            Algorithm::Ecdsa => {
                Self::Ecdsa { curve: &CURVES[0], scalar: CURVES[0].random_scalar(stream).ok_or_else(unusable)? }
            }
            Algorithm::Ed25519 => Self::Ed25519 { seed: stream.array() },
        })
    }

    pub(super) fn from_pem(text: &[u8]) -> Result<Self> {
        let (label, der) =
            der::from_pem(text).ok_or_else(|| Error::new("error parsing private key: no PEM data in input"))?;
        let key = match &*label {
            "PRIVATE KEY" => Self::from_pkcs8(&der),
            "RSA PRIVATE KEY" => Some(Self::Rsa { pkcs1: der }),
            "EC PRIVATE KEY" => Self::from_sec1(&der, None),
            "DSA PRIVATE KEY" => return Ok(Self::Dsa { der }),
            _ => None,
        };
        key.filter(|key| key.public_key().is_ok()).ok_or_else(|| {
            Error::new(format_args!("error parsing private key: no usable key in a PEM block of type {label}"))
        })
    }

    fn from_pkcs8(der: &[u8]) -> Option<Self> {
        let mut fields = Reader(der).enter(SEQUENCE)?;
        fields.read(INTEGER)?;
        let mut algorithm = fields.enter(SEQUENCE)?;
        let key = fields.read(OCTET_STRING)?;
        match algorithm.read(IDENTIFIER)? {
            RSA => Some(Self::Rsa { pkcs1: key.to_vec() }),
            ELLIPTIC => Self::from_sec1(key, algorithm.read(IDENTIFIER)),
            ED25519 => Some(Self::Ed25519 { seed: Reader(key).read(OCTET_STRING)?.try_into().ok()? }),
            _ => None,
        }
    }

    fn from_sec1(der: &[u8], curve: Option<&[u8]>) -> Option<Self> {
        let mut fields = Reader(der).enter(SEQUENCE)?;
        fields.read(INTEGER)?;
        let scalar = BigUint::from_bytes_be(fields.read(OCTET_STRING)?);
        let curve = curve.or_else(|| fields.enter(explicit(0))?.read(IDENTIFIER))?;
        Some(Self::Ecdsa { curve: Curve::find(curve)?, scalar })
    }

    pub(super) fn to_pem(&self) -> Result<String> {
        Ok(match self {
            Self::Rsa { pkcs1 } => der::to_pem("RSA PRIVATE KEY", pkcs1),
            Self::Dsa { der } => der::to_pem("DSA PRIVATE KEY", der),
            Self::Ecdsa { curve, scalar } => {
                let fields = [
                    element(INTEGER, &[1]),
                    element(OCTET_STRING, &curve.scalar_bytes(scalar)),
                    element(explicit(0), &element(IDENTIFIER, curve.identifier)),
                    element(explicit(1), &der::bit_string(&self.public_key()?.bytes)),
                ];
                der::to_pem("EC PRIVATE KEY", &sequence(&fields))
            }
            Self::Ed25519 { seed } => {
                let key = element(OCTET_STRING, &element(OCTET_STRING, seed));
                der::to_pem("PRIVATE KEY", &sequence(&[element(INTEGER, &[0]), self.signature_algorithm()?, key]))
            }
        })
    }

    pub(super) fn public_key(&self) -> Result<PublicKey> {
        let (identifier, parameters, bytes) = match self {
            Self::Rsa { pkcs1 } => (RSA, element(NULL, &[]), rsa_public_key(pkcs1)),
            Self::Ecdsa { curve, scalar } => (ELLIPTIC, element(IDENTIFIER, curve.identifier), curve.point(scalar)),
            Self::Ed25519 { seed } => {
                (ED25519, Vec::new(), ed25519(seed).map(|pair| pair.public_key().as_ref().to_vec()))
            }
            Self::Dsa { .. } => return Err(unusable()),
        };
        Ok(PublicKey {
            algorithm: sequence(&[element(IDENTIFIER, identifier), parameters]),
            bytes: bytes.ok_or_else(unusable)?,
        })
    }

    pub(super) fn signature_algorithm(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Rsa { .. } => sequence(&[element(IDENTIFIER, RSA_WITH_SHA256), element(NULL, &[])]),
            Self::Ecdsa { curve, .. } => sequence(&[element(IDENTIFIER, curve.signature_identifier)]),
            Self::Ed25519 { .. } => sequence(&[element(IDENTIFIER, ED25519)]),
            Self::Dsa { .. } => return Err(unusable()),
        })
    }

    pub(super) fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = match self {
            Self::Rsa { pkcs1 } => rsa_signature(pkcs1, message),
            Self::Ecdsa { curve, scalar } => curve.sign(scalar, message),
            Self::Ed25519 { seed } => ed25519(seed).map(|pair| pair.sign(message).as_ref().to_vec()),
            Self::Dsa { .. } => None,
        };
        signature.ok_or_else(unusable)
    }
}

fn unusable() -> Error {
    Error::new("a certificate needs a sound key: RSA of 2048 bits or more, ECDSA or Ed25519")
}

fn ed25519(seed: &[u8]) -> Option<Ed25519KeyPair> {
    Ed25519KeyPair::from_seed_unchecked(seed).ok()
}

fn rsa_public_key(pkcs1: &[u8]) -> Option<Vec<u8>> {
    let mut fields = Reader(pkcs1).enter(SEQUENCE)?;
    let [_version, modulus, exponent] = std::array::from_fn(|_| fields.read(INTEGER));
    Some(sequence(&[element(INTEGER, modulus?), element(INTEGER, exponent?)]))
}

/// This padding takes nothing from the random source.
fn rsa_signature(pkcs1: &[u8], message: &[u8]) -> Option<Vec<u8>> {
    let pair = RsaKeyPair::from_der(pkcs1).ok()?;
    let mut signature = vec![0; pair.public_modulus_len()];
    pair.sign(&RSA_PKCS1_SHA256, &aws_lc_rs::rand::SystemRandom::new(), message, &mut signature).ok()?;
    Some(signature)
}
