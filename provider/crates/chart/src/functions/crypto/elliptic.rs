//! ECDSA on the NIST curves, with signatures that depend only on the key and the message.

use aws_lc_rs::{agreement, digest};
use num_bigint::BigUint;

use super::der;
use crate::functions::chance::Stream;

pub(super) struct Curve {
    pub(super) identifier: &'static [u8],
    pub(super) signature_identifier: &'static [u8],
    /// The length of a scalar or a coordinate, in bytes.
    size: usize,
    order: &'static str,
    group: &'static agreement::Algorithm,
    hash: &'static digest::Algorithm,
}

pub(super) static CURVES: [Curve; 3] = [
    Curve {
        identifier: b"\x2a\x86\x48\xce\x3d\x03\x01\x07",
        signature_identifier: b"\x2a\x86\x48\xce\x3d\x04\x03\x02",
        size: 32,
        order: "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",
        group: &agreement::ECDH_P256,
        hash: &digest::SHA256,
    },
    Curve {
        identifier: b"\x2b\x81\x04\x00\x22",
        signature_identifier: b"\x2a\x86\x48\xce\x3d\x04\x03\x03",
        size: 48,
        order: "ffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973",
        group: &agreement::ECDH_P384,
        hash: &digest::SHA384,
    },
    Curve {
        identifier: b"\x2b\x81\x04\x00\x23",
        signature_identifier: b"\x2a\x86\x48\xce\x3d\x04\x03\x04",
        size: 66,
        order: "1fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffa\
                51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409",
        group: &agreement::ECDH_P521,
        hash: &digest::SHA512,
    },
];

impl Curve {
    pub(super) fn find(identifier: &[u8]) -> Option<&'static Self> {
        CURVES.iter().find(|curve| curve.identifier == identifier)
    }

    fn order(&self) -> Option<BigUint> {
        BigUint::parse_bytes(self.order.as_bytes(), 16)
    }

    /// Drawing twice the bytes that are needed leaves no bias that could be measured.
    pub(super) fn random_scalar(&self, stream: &mut Stream) -> Option<BigUint> {
        Some(BigUint::from_bytes_be(&stream.bytes(2 * self.size)) % (self.order()? - 1u8) + 1u8)
    }

    pub(super) fn scalar_bytes(&self, scalar: &BigUint) -> Vec<u8> {
        let bytes = scalar.to_bytes_be();
        [vec![0; self.size.saturating_sub(bytes.len())], bytes].concat()
    }

    /// The base point times `scalar`, uncompressed.
    pub(super) fn point(&self, scalar: &BigUint) -> Option<Vec<u8>> {
        let key = agreement::PrivateKey::from_private_key(self.group, &self.scalar_bytes(scalar)).ok()?;
        Some(key.compute_public_key().ok()?.as_ref().to_vec())
    }

    /// As in RFC 6979, the nonce is a keyed hash of the message, so that no two messages share one.
    pub(super) fn sign(&self, key: &BigUint, message: &[u8]) -> Option<Vec<u8>> {
        let order = self.order()?;
        let hash = digest::digest(self.hash, message);
        let nonce = self.random_scalar(&mut Stream::new(&[&self.scalar_bytes(key), hash.as_ref()].concat()))?;
        let r = BigUint::from_bytes_be(&self.point(&nonce)?[1..=self.size]) % &order;
        let s = nonce.modinv(&order)? * (BigUint::from_bytes_be(hash.as_ref()) + &r * key) % &order;
        Some(der::sequence(&[der::integer(&r), der::integer(&s)]))
    }
}
