//! Finds primes, and makes RSA and DSA keys of them.

use std::sync::LazyLock;

use keelson_gotemplate::{Error, Result};
use num_bigint::BigUint;

use super::der;
use crate::functions::chance::Stream;

/// Fails if a search should be given up.
pub(super) type CancelCheck<'a> = &'a dyn Fn() -> Result<()>;

const PUBLIC_EXPONENT: u32 = 65537;
/// Candidates are random, so each round lets a composite through with odds far below one in 2^40.
const WITNESSES: [u32; 5] = [2, 3, 5, 7, 11];

/// Ruling out multiples of these only saves time: it does not change which prime is found.
static SMALL_PRIMES: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut is_composite = vec![false; 1 << 15];
    let mut primes = Vec::new();
    for number in 2..is_composite.len() {
        if !is_composite[number] {
            primes.push(number as u32);
            is_composite.iter_mut().skip(number * number).step_by(number).for_each(|multiple| *multiple = true);
        }
    }
    primes
});

/// An RSA key in PKCS #1 form.
pub(super) fn generate_rsa(bits: usize, stream: &mut Stream, check: CancelCheck) -> Result<Vec<u8>> {
    let exponent = BigUint::from(PUBLIC_EXPONENT);
    loop {
        let p = first_prime(random_odd(bits / 2, stream), &2u8.into(), check)?;
        let q = first_prime(random_odd(bits / 2, stream), &2u8.into(), check)?;
        let (p_order, q_order) = (&p - 1u8, &q - 1u8);
        let (Some(private), Some(coefficient)) = (exponent.modinv(&(&p_order * &q_order)), q.modinv(&p)) else {
            continue;
        };
        let numbers = [
            &BigUint::ZERO,
            &(&p * &q),
            &exponent,
            &private,
            &p,
            &q,
            &(&private % p_order),
            &(&private % q_order),
            &coefficient,
        ];
        return Ok(der::sequence(&numbers.map(der::integer)));
    }
}

/// A DSA key of 2048 and 256 bits, in OpenSSL's form.
pub(super) fn generate_dsa(stream: &mut Stream, check: CancelCheck) -> Result<Vec<u8>> {
    let q = first_prime(random_odd(256, stream), &2u8.into(), check)?;
    let step = &q * 2u8;
    let p = first_prime(random_odd(2048, stream) / &step * &step + 1u8, &step, check)?;
    let generator = power(&2u8.into(), &((&p - 1u8) / &q), &p)?;
    let private = random_odd(512, stream) % (&q - 1u8) + 1u8;
    let public = power(&generator, &private, &p)?;
    Ok(der::sequence(&[&BigUint::ZERO, &p, &q, &generator, &public, &private].map(der::integer)))
}

/// Its two highest bits are set, so that the product of two has twice as many bits.
fn random_odd(bits: usize, stream: &mut Stream) -> BigUint {
    let mut bytes = stream.bytes(bits / 8);
    bytes[0] |= 0xc0;
    bytes[bits / 8 - 1] |= 1;
    BigUint::from_bytes_be(&bytes)
}

/// The first prime among `start`, `start + step`, and so on.
fn first_prime(start: BigUint, step: &BigUint, check: CancelCheck) -> Result<BigUint> {
    let remainder = |number: &BigUint, prime: u32| u64::try_from(number % prime).unwrap_or(0);
    let sieve: Vec<_> = SMALL_PRIMES
        .iter()
        .map(|&prime| (u64::from(prime), remainder(&start, prime), remainder(step, prime)))
        .collect();
    let mut steps = 0u64;
    loop {
        if sieve.iter().all(|(prime, start, step)| !(start + steps * step).is_multiple_of(*prime)) {
            check()?;
            let candidate = &start + step * steps;
            if is_probably_prime(&candidate)? {
                return Ok(candidate);
            }
        }
        steps += 1;
    }
}

/// The test of Miller and Rabin, for a large odd number.
fn is_probably_prime(number: &BigUint) -> Result<bool> {
    let minus_one = number - 1u8;
    let twos = minus_one.trailing_zeros().unwrap_or(0);
    for witness in WITNESSES {
        let first = power(&witness.into(), &(&minus_one >> twos), number)?;
        let is_one = first == 1u8.into();
        let mut squares = std::iter::successors(Some(first), |last| Some(last * last % number)).take(twos as usize);
        if !is_one && !squares.any(|square| square == minus_one) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// `base` to the power of `exponent`, modulo `modulus`. This is nearly all the time that a key takes, and AWS-LC's
/// assembly, for which there is no safe interface, is several times faster than `BigUint::modpow`.
#[allow(unsafe_code)]
fn power(base: &BigUint, exponent: &BigUint, modulus: &BigUint) -> Result<BigUint> {
    use aws_lc_sys::{BN_CTX_free, BN_CTX_new, BN_bin2bn, BN_bn2bin_padded, BN_clear_free, BN_mod_exp};

    aws_lc_rs::init();
    let operands = [&BigUint::ZERO, base, exponent, modulus].map(BigUint::to_bytes_be);
    let mut output = vec![0; operands[3].len()];
    // SAFETY: each buffer is passed with its own length. The numbers and the context are used only if all were
    // allocated, and are freed once; freeing null does nothing.
    let succeeded = unsafe {
        let numbers = operands.each_ref().map(|bytes| BN_bin2bn(bytes.as_ptr(), bytes.len(), std::ptr::null_mut()));
        let [result, base, exponent, modulus] = numbers;
        let context = BN_CTX_new();
        let succeeded = !context.is_null()
            && numbers.iter().all(|number| !number.is_null())
            && BN_mod_exp(result, base, exponent, modulus, context) == 1
            && BN_bn2bin_padded(output.as_mut_ptr(), output.len(), result) == 1;
        numbers.into_iter().for_each(|number| BN_clear_free(number));
        BN_CTX_free(context);
        succeeded
    };
    if succeeded { Ok(BigUint::from_bytes_be(&output)) } else { Err(Error::new("modular exponentiation failed")) }
}
