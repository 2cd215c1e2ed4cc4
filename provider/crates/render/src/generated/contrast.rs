//! What short draws give in a render's twin. Left to another seed, one would often be the same there, or change just as
//! another does, and then be missed or found in the other's place.

use std::collections::HashSet;

use keelson_chart::{Choice, Draw};

use super::spot::SHORTEST_UNIQUE;
use crate::Chance;
use crate::host::Choices;

/// How far from a number its contrast may be.
const REACH: i64 = 16;

/// Another text of the same form for each short draw. While the alphabet allows, no two change a character in the same
/// way. `twin` is the chance of the render that they are for.
pub fn contrasts(draws: &[Draw], twin: Chance) -> Choices {
    let mut short: Vec<_> = draws.iter().filter(|draw| draw.text.len() < SHORTEST_UNIQUE).collect();
    // Those with the fewest alternatives choose first.
    short.sort_by_key(|draw| (draw.range.as_ref().map_or(u64::MAX, |it| it.end.abs_diff(it.start)), draw.text.len()));
    let mut changes = Changes::default();
    let choice = |draw: &Draw| {
        let text = match draw.function {
            "randInt" => changes.of_number(draw)?,
            "randAlphaNum" | "randAlpha" | "randNumeric" | "randAscii" => changes.of_text(&draw.text)?,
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
    fn of_number(&mut self, draw: &Draw) -> Option<String> {
        let (number, range) = (draw.text.parse::<i64>().ok()?, draw.range.as_ref()?);
        let near = (number - REACH..=number + REACH).filter(|it| range.contains(it));
        self.choose(&draw.text, near.map(|it| it.to_string()))
    }

    fn of_text(&mut self, text: &str) -> Option<String> {
        let of_character = |character: char| {
            let class = match character {
                '0'..='9' => '0'..='9',
                'A'..='Z' => 'A'..='Z',
                _ => 'a'..='z',
            };
            self.choose(&character.to_string(), class.map(String::from))
        };
        text.chars().map(of_character).collect()
    }

    /// One of the same length leaves what follows it in place.
    fn choose(&mut self, ours: &str, alternatives: impl Iterator<Item = String>) -> Option<String> {
        let rank = |it: &String| {
            let is_taken = self.texts.contains(&(ours.to_owned(), it.clone()));
            (is_taken, it.len() != ours.len(), changes(ours, it).filter(|it| self.characters.contains(it)).count())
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
