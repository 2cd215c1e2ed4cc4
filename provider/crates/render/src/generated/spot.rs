//! The place of one generated value in a text, by which its counterpart is found in an earlier text.

use std::collections::HashSet;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use keelson_chart::Draw;
use keelson_redact::decoded_text;
use serde::{Deserialize, Serialize};

use super::pem;
use crate::digest;

/// A shorter text is in another by accident.
pub const SHORTEST_UNIQUE: usize = 8;
/// How many characters on each side describe a place, and how many of those before it must be there.
const CONTEXT: usize = 48;
const LEAST_BEFORE: usize = 4;
const LONGEST_NUMBER: usize = "9223372036854775807".len();
/// How many short values in a row may be found in a hash by accident.
const LONGEST_ACCIDENT: usize = 8;
/// Stands for a character of another generated value.
pub const ANY: char = '\u{1}';
/// Stands for a whole generated number, however many digits it has.
const NUMBER: char = '\u{3}';
/// Stands for the start or the end of the text.
const EDGE: char = '\u{2}';

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spot {
    pub source: Source,
    /// Of what the seed gives here.
    pub digest: String,
    locator: Locator,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// The draw with this ID.
    Text(String),
    /// The key of that draw's certificate.
    Key(String),
    /// A word that the chart has made of a draw in some other way, as by hashing it.
    Part,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Locator {
    Between { before: String, after: String, length: usize, alphabet: Alphabet },
    Block { label: String, position: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Alphabet {
    Alphanumeric,
    /// Digits, however many.
    Number,
    /// The draw is encoded.
    Base64,
    Uuid,
    Word,
    Line,
}

/// A value that was found in a text.
pub struct Found {
    pub range: Range<usize>,
    pub source: Source,
    value: String,
    alphabet: Alphabet,
    block: Option<Locator>,
    /// Where the twin has the same draw, if the value is too short to go by itself.
    in_twin: Option<Range<usize>>,
}

/// A draw, and what the same call gave with another seed.
pub type Pair<'a> = (&'a Draw, Option<&'a Draw>);

/// The draws that stand in `text`. `twin` is that text from another seed.
pub fn find_draws(text: &str, twin: Option<&str>, draws: &[Pair]) -> Vec<Found> {
    let (blocks, mut found) = (pem::blocks(text), Vec::new());
    for (draw, other) in draws.iter().filter(|(draw, _)| !draw.text.is_empty()) {
        let sources =
            [(Source::Text(draw.id.clone()), Some(&draw.text)), (Source::Key(draw.id.clone()), draw.key.as_ref())];
        for (index, block) in blocks.iter().enumerate() {
            for (source, _) in sources.iter().filter(|(_, text)| *text == Some(&block.text)) {
                let position = blocks[..index].iter().filter(|it| it.label == block.label).count();
                let locator = Some(Locator::Block { label: block.label.clone(), position });
                let (range, value) = (block.range.clone(), block.text.clone());
                found.push(Found {
                    range,
                    source: source.clone(),
                    value,
                    alphabet: Alphabet::Line,
                    block: locator,
                    in_twin: None,
                });
            }
        }
        if !draw.text.contains('\n') {
            found.extend(find_text(text, twin, draw, *other));
        }
    }
    // A short value is inside a longer one by accident.
    let all: Vec<_> = found.iter().map(|it| it.range.clone()).collect();
    found.retain(|Found { range, in_twin, .. }| {
        in_twin.is_none()
            || !all.iter().any(|it| it.len() > range.len() && it.start < range.end && range.start < it.end)
    });
    // One vouches for its neighbour only as long as it counts itself.
    for _ in 0..LONGEST_ACCIDENT / 2 {
        let ranges: Vec<_> = found.iter().filter(|it| it.block.is_none()).map(|it| it.range.clone()).collect();
        found.retain(|found| {
            let is_in_block = || blocks.iter().any(|block| block.range.contains(&found.range.start));
            let is_sure =
                |(theirs, twin)| !is_in_block() && has_same_neighbours((text, &found.range), (twin, theirs), &ranges);
            found.in_twin.as_ref().zip(twin).is_none_or(is_sure)
        });
    }
    // Only its length tells where a number ends that has a digit or another value beside it.
    let edges: Vec<_> = found.iter().map(|it| it.range.clone()).collect();
    for Found { range, alphabet, .. } in found.iter_mut().filter(|it| it.alphabet == Alphabet::Number) {
        let is_digit = |character: char| character.is_ascii_digit();
        let touches_digit = text[..range.start].ends_with(is_digit) || text[range.end..].starts_with(is_digit);
        if touches_digit || edges.iter().any(|it| it.end == range.start || it.start == range.end) {
            *alphabet = Alphabet::Alphanumeric;
        }
    }
    found
}

/// Whether the bytes around a short value are the same in the twin, or `drawn` too. Within a hash or a key they are not.
fn has_same_neighbours(ours: (&str, &Range<usize>), theirs: (&str, &Range<usize>), drawn: &[Range<usize>]) -> bool {
    let (text, twin) = (ours.0.as_bytes(), theirs.0.as_bytes());
    let agree = |places: &mut dyn Iterator<Item = (usize, usize)>| {
        let is_in_word =
            |(at, _): &(usize, usize)| !ends_word(text[*at].into()) && !drawn.iter().any(|it| it.contains(at));
        places.take(SHORTEST_UNIQUE).take_while(is_in_word).all(|(ours, theirs)| text[ours] == twin[theirs])
    };
    agree(&mut (0..ours.1.start).rev().zip((0..theirs.1.start).rev()))
        && agree(&mut (ours.1.end..text.len()).zip(theirs.1.end..twin.len()))
}

type Spelling = fn(&str) -> String;

fn find_text(text: &str, twin: Option<&str>, draw: &Draw, other: Option<&Draw>) -> Vec<Found> {
    let alphabet = match draw.function {
        "randAlphaNum" | "randAlpha" | "randNumeric" => Alphabet::Alphanumeric,
        "randInt" if draw.range.as_ref().is_some_and(|range| range.start >= 0) => Alphabet::Number,
        "uuidv4" => Alphabet::Uuid,
        _ => Alphabet::Line,
    };
    let spellings: [(Spelling, Alphabet); 4] = [
        (str::to_owned, alphabet),
        (str::to_lowercase, alphabet),
        (str::to_uppercase, alphabet),
        (|text| BASE64_STANDARD.encode(text), Alphabet::Base64),
    ];
    let in_spelling = |(spell, alphabet): (Spelling, Alphabet)| {
        let (ours, theirs) = (spell(&draw.text), other.map(|other| spell(&other.text)));
        // Other values before it may have another length in the twin, or those after it.
        let in_twin = |start: usize| {
            let (twin, theirs) = twin.zip(theirs.as_ref().filter(|theirs| **theirs != ours))?;
            let from_end = twin.len().checked_sub(text.len() - start - ours.len() + theirs.len());
            let mut ranges = [start].into_iter().chain(from_end).map(|start| start..start + theirs.len());
            ranges.find(|range| twin.get(range.clone()) == Some(theirs))
        };
        let is_unique = ours.len() >= SHORTEST_UNIQUE;
        let starts = occurrences(text, &ours).filter(|start| is_unique || in_twin(*start).is_some());
        let value = if alphabet == Alphabet::Base64 { &draw.text } else { &ours };
        let found = |start| Found {
            range: start..start + ours.len(),
            source: Source::Text(draw.id.clone()),
            value: value.clone(),
            alphabet,
            block: None,
            in_twin: in_twin(start).filter(|_| !is_unique),
        };
        starts.map(found).collect::<Vec<_>>()
    };
    let mut places = HashSet::new();
    spellings.into_iter().flat_map(in_spelling).filter(|found| places.insert(found.range.clone())).collect()
}

/// Where `part` starts. Places may overlap, as those of `33` do in `333`.
fn occurrences(text: &str, part: &str) -> impl Iterator<Item = usize> {
    let step = part.chars().next().map_or(1, char::len_utf8);
    let from = move |start: usize| Some(start + text.get(start..)?.find(part)?);
    std::iter::successors(from(0), move |start| from(start + step))
}

/// The long words of `text` that its twin lacks, and that hold none of the `draws`.
pub fn find_parts(text: &str, twin: &str, draws: &[Found]) -> Vec<Found> {
    let (mut start, mut found) = (0, Vec::new());
    let theirs: HashSet<_> = twin.split(ends_word).collect();
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        let range = start..start + word.len();
        let holds_draw = draws.iter().any(|draw| draw.range.start < range.end && range.start < draw.range.end);
        if word.len() >= SHORTEST_UNIQUE && !theirs.contains(word) && !holds_draw {
            found.push(Found {
                range,
                source: Source::Part,
                value: word.to_owned(),
                alphabet: Alphabet::Word,
                block: None,
                in_twin: None,
            });
        }
        start += piece.len();
    }
    found
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || "\"',;:@=&<>()[]{}".contains(character)
}

/// The text with [`ANY`] for each character in the ranges.
pub fn masked(text: &str, ranges: &[Range<usize>]) -> String {
    let is_generated = |at| ranges.iter().any(|range| range.contains(&at));
    text.char_indices().map(|(at, character)| if is_generated(at) { ANY } else { character }).collect()
}

impl Spot {
    /// `found` is one of `all` the values in the text.
    pub fn new(text: &str, found: &Found, all: &[Found]) -> Self {
        let Found { range, source, value, alphabet, block, .. } = found;
        let mask = |(at, character): (usize, char)| match all.iter().find(|it| it.range.contains(&at)) {
            Some(it) if it.alphabet == Alphabet::Number => (at == it.range.start).then_some(NUMBER),
            Some(_) => Some(ANY),
            None => Some(character),
        };
        let before = text[..range.start].char_indices().rev().filter_map(mask);
        let after = text[range.end..].char_indices().filter_map(|(at, character)| mask((range.end + at, character)));
        let locator = block.clone().unwrap_or_else(|| Locator::Between {
            before: before.chain([EDGE]).take(CONTEXT).collect(),
            after: after.chain([EDGE]).take(CONTEXT).collect(),
            length: range.len(),
            alphabet: *alphabet,
        });
        Self { source: source.clone(), digest: digest([value]), locator }
    }

    /// The value in this place of an earlier text, unless that is in doubt. A value that is all of a field which
    /// `is_named` may have had another length.
    pub fn read(&self, earlier: &str, is_named: bool) -> Option<(Range<usize>, String)> {
        let (before, after, length, alphabet) = match &self.locator {
            Locator::Between { before, after, length, alphabet } => (before, after, *length, *alphabet),
            Locator::Block { label, position } => {
                let block = pem::blocks(earlier).into_iter().filter(|it| it.label == *label).nth(*position)?;
                return Some((block.range, block.text));
            }
        };
        let is_whole = is_named && self.source != Source::Part && [before, after].iter().all(|it| it.starts_with(EDGE));
        let range = if is_whole { 0..earlier.len() } else { best_place(earlier, before, after, length, alphabet)? };
        let text = &earlier[range.clone()];
        let value = if alphabet == Alphabet::Base64 { decoded_text(text)? } else { text.to_owned() };
        (!value.is_empty()).then_some((range, value))
    }
}

fn best_place(text: &str, before: &str, after: &str, length: usize, alphabet: Alphabet) -> Option<Range<usize>> {
    let fits = |character: char| match alphabet {
        Alphabet::Alphanumeric => character.is_ascii_alphanumeric(),
        Alphabet::Number => character.is_ascii_digit(),
        Alphabet::Base64 => character.is_ascii_alphanumeric() || "+/=".contains(character),
        Alphabet::Uuid => character.is_ascii_hexdigit() || character == '-',
        Alphabet::Word => !ends_word(character),
        Alphabet::Line => character != '\n',
    };
    let least_before = if alphabet == Alphabet::Uuid { 1 } else { LEAST_BEFORE.min(before.chars().count()) };
    let lengths = if alphabet == Alphabet::Number { 1..=LONGEST_NUMBER } else { length..=length };
    let places = text.char_indices().flat_map(|(start, _)| lengths.clone().map(move |length| (start, length)));
    let scored = places.filter_map(|(start, length)| {
        text.get(start..start + length).filter(|value| value.chars().all(fits))?;
        let left = agreement(before, text[..start].chars().rev());
        let right = agreement(after, text[start + length..].chars());
        // A line may have become the first or the last.
        let ends_line =
            after.starts_with([EDGE, '\n']) && text[start + length..].chars().next().is_none_or(|it| it == '\n');
        (left >= least_before && (right > 0 || ends_line)).then_some((left + right, start, length))
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    match scored[..] {
        [.., (second, ..), (best, ..)] if second == best => None,
        [.., (_, start, length)] => Some(start..start + length),
        [] => None,
    }
}

fn agreement(context: &str, text: impl Iterator<Item = char>) -> usize {
    let mut text = text.chain([EDGE]).peekable();
    let agrees = |ours: &char| match *ours {
        NUMBER => std::iter::from_fn(|| text.next_if(char::is_ascii_digit)).count() > 0,
        ours => text.next().is_some_and(|theirs| ours == theirs || ours == ANY && theirs != EDGE),
    };
    context.chars().take_while(agrees).count()
}
