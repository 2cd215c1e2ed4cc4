//! What short draws give in a render's twin. Left to another seed, one would often be the same there, or change just as
//! another does, and then be missed or found in the other's place.

use std::collections::HashSet;

use fastrand::Rng;
use keelson_chart::{Choice, Draw};

use super::spot::SHORTEST_UNIQUE;
use crate::Chance;
use crate::host::Choices;

/// How many numbers are tried as the contrast of one.
const TRIES: usize = 128;

/// Another text of the same form for each short draw. While the alphabet allows, no two change a character in the same
/// way. `twin` is the chance of the render that they are for.
pub fn contrasts(draws: &[Draw], twin: Chance) -> Choices {
    let mut short: Vec<_> = draws.iter().filter(|draw| draw.text.len() < SHORTEST_UNIQUE).collect();
    // Those with the fewest alternatives choose first.
    short.sort_by_key(|draw| (draw.range.as_ref().map_or(u64::MAX, |it| it.end.abs_diff(it.start)), draw.text.len()));
    let mut rng = Rng::with_seed(u64::from_le_bytes(std::array::from_fn(|index| twin.seed[index])));
    let mut changes = Changes::default();
    let choice = |draw: &Draw| {
        let text = match draw.function {
            "randInt" => changes.of_number(draw, &mut rng)?,
            "randAlphaNum" | "randAlpha" | "randNumeric" | "randAscii" => changes.of_text(&draw.text, &mut rng)?,
            _ => return None,
        };
        Some((draw.id.clone(), Choice { seed: twin.seed, now: twin.now, text: Some(text), key: None }))
    };
    short.into_iter().filter_map(choice).collect()
}

/// From what to what draws have been changed so far.
#[derive(Default)]
struct Changes {
    texts: HashSet<(String, String)>,
    /// In lower case, since charts change the case of what they draw.
    characters: HashSet<(char, char)>,
}

impl Changes {
    fn of_number(&mut self, draw: &Draw, rng: &mut Rng) -> Option<String> {
        let range = draw.range.as_ref().filter(|range| !range.is_empty())?;
        self.choose(&draw.text, (0..TRIES).map(|_| rng.i64(range.clone()).to_string()))
    }

    fn of_text(&mut self, text: &str, rng: &mut Rng) -> Option<String> {
        let of_character = |character: char| {
            let class = match character {
                // A chart or YAML may read digits as a number, and lose a leading zero.
                '0'..='9' => '1'..='9',
                'A'..='Z' => 'A'..='Z',
                _ => 'a'..='z',
            };
            let mut alternatives: Vec<_> = class.map(String::from).collect();
            rng.shuffle(&mut alternatives);
            self.choose(&character.to_string(), alternatives.into_iter())
        };
        text.chars().map(of_character).collect()
    }

    /// One of the same length leaves what follows it in place. One that differs throughout shows in any part of it.
    fn choose(&mut self, ours: &str, alternatives: impl Iterator<Item = String>) -> Option<String> {
        let rank = |it: &String| {
            let is_taken = self.texts.contains(&(ours.to_owned(), it.clone()));
            let repeated = changes(ours, it).filter(|it| self.characters.contains(it)).count();
            (is_taken, it.len() != ours.len(), ours.len() - changes(ours, it).count(), repeated)
        };
        let chosen = alternatives.filter(|it| it != ours).min_by_key(rank)?;
        self.characters.extend(changes(ours, &chosen));
        self.texts.insert((ours.to_owned(), chosen.clone()));
        Some(chosen)
    }
}

fn changes(from: &str, to: &str) -> impl Iterator<Item = (char, char)> {
    let pairs = from.chars().zip(to.chars()).filter(|(from, to)| from != to);
    pairs.map(|(from, to)| (from.to_ascii_lowercase(), to.to_ascii_lowercase()))
}
