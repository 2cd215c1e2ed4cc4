//! Random strings and numbers.

use std::rc::Rc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use keelson_gotemplate::limits::exceeded;
use keelson_gotemplate::{Engine, Error, Functions, Result, Str, Value, unicode};

use super::chance::{Chance, Stream};
use super::encodings::hexadecimal;

/// The most characters or bytes that one call draws or shuffles.
const MAX_LENGTH: usize = 4_000_000;

pub(super) fn register<'host>(functions: &mut Functions<'host>, shared: &Rc<Chance<'host>>) {
    for (name, allowed) in [
        ("randAlphaNum", u8::is_ascii_alphanumeric as fn(&u8) -> bool),
        ("randAlpha", u8::is_ascii_alphabetic),
        ("randNumeric", u8::is_ascii_digit),
        ("randAscii", |_| true),
    ] {
        let chance = Rc::clone(shared);
        functions.add(name, move |engine: &mut Engine, count: i64| {
            chance.text(engine, name, |stream| text(stream, count, allowed))
        });
    }
    let chance = Rc::clone(shared);
    functions.add("randBytes", move |engine: &mut Engine, count: i64| {
        chance.text(engine, "randBytes", |stream| bytes(stream, count))
    });
    let chance = Rc::clone(shared);
    functions.add("randInt", move |engine: &mut Engine, least: i64, end: i64| {
        let fits = |kept: &str| kept.parse().is_ok_and(|kept: i64| (least..end).contains(&kept));
        let mut call = chance.call(engine, "randInt");
        call.draw.range = Some(least..end);
        let digits = call.text(fits, |stream| Ok(integer(stream, least, end)?.to_string()))?;
        digits.parse().map(Value::Int).map_err(Error::new)
    });
    let chance = Rc::clone(shared);
    functions.add("shuffle", move |engine: &mut Engine, text: Str| {
        chance.text(engine, "shuffle", |stream| shuffle(stream, &text))
    });
    let chance = Rc::clone(shared);
    functions.add("uuidv4", move |engine: &mut Engine| chance.text(engine, "uuidv4", |stream| Ok(uuid(stream))));
}

fn check_length(length: usize) -> Result<()> {
    if length > MAX_LENGTH {
        return Err(exceeded(format_args!(
            "a random text may not be longer than the limit of {MAX_LENGTH} characters"
        )));
    }
    Ok(())
}

fn text(mut stream: Stream, count: i64, allowed: fn(&u8) -> bool) -> Result<String> {
    let count = count.try_into().unwrap_or(0);
    check_length(count)?;
    let alphabet: Vec<u8> = (b' '..=b'~').filter(allowed).collect();
    Ok((0..count).map(|_| char::from(alphabet[stream.below(alphabet.len() as u64) as usize])).collect())
}

fn bytes(mut stream: Stream, count: i64) -> Result<String> {
    let count = count.try_into().map_err(|_| Error::new(format_args!("the count cannot be negative: {count}")))?;
    check_length(count)?;
    Ok(STANDARD.encode(stream.bytes(count)))
}

fn integer(mut stream: Stream, least: i64, end: i64) -> Result<i64> {
    match end.wrapping_sub(least) {
        span @ 1.. => Ok(least.wrapping_add(stream.below(span as u64) as i64)),
        _ => Err(Error::new(format_args!("cannot choose a number from {least} up to {end}"))),
    }
}

fn shuffle(mut stream: Stream, text: &[u8]) -> Result<String> {
    check_length(text.len())?;
    let mut characters: Vec<char> = unicode::characters(text).map(|(character, _)| character).collect();
    for last in (1..characters.len()).rev() {
        characters.swap(last, stream.below(last as u64 + 1) as usize);
    }
    Ok(characters.into_iter().collect())
}

fn uuid(mut stream: Stream) -> String {
    let mut bytes: [u8; 16] = stream.array();
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hexadecimal(&bytes[group])).join("-")
}
