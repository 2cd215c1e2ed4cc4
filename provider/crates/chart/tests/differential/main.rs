//! Sends templates through both Helm and this crate. They must agree on the output, or both refuse.

mod arguments;
mod certificates;
mod generated;
mod oracle;
mod templates;
mod values;
mod written;

use fastrand::Rng;

/// Compares the cases that `generate` makes. `KEELSON_DIFFERENTIAL_SEED` chooses others than the usual ones.
fn compare_generated(count: usize, mut generate: impl FnMut(&mut Rng) -> String) {
    let mut rng = seeded();
    oracle::compare((0..count).map(|_| generate(&mut rng)).collect());
}

fn seeded() -> Rng {
    let seed = std::env::var("KEELSON_DIFFERENTIAL_SEED").map_or(1, |seed| seed.parse().expect("the seed is a number"));
    Rng::with_seed(seed)
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Up to `most` pieces, one after another.
fn soup(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, pieces)).collect()
}

/// Removes one character, or puts one of `pieces` somewhere.
fn damage(rng: &mut Rng, text: &str, pieces: &[&str]) -> String {
    let mut parts: Vec<String> = text.chars().map(String::from).collect();
    if parts.is_empty() || rng.bool() {
        parts.insert(rng.usize(..=parts.len()), pick(rng, pieces).to_owned());
    } else {
        parts.remove(rng.usize(..parts.len()));
    }
    parts.concat()
}

/// `text` as a string literal in a template.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
