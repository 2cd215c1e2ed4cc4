//! Letter case, and the styles of identifiers.

use keelson_gotemplate::unicode::{self, category};
use keelson_gotemplate::{Functions, Str};

pub(super) fn register(functions: &mut Functions) {
    functions.add("upper", |text: Str| recase(&text, |_, character| upper(character)));
    functions.add("lower", |text: Str| recase(&text, |_, character| lower(character)));
    functions.add("title", |text: Str| {
        recase(&text, |before, character| if ends_word(before) { title(character) } else { character })
    });
    functions.add("untitle", |text: Str| {
        recase(&text, |before, character| if before.is_whitespace() { lower(character) } else { character })
    });
    functions.add("swapcase", |text: Str| recase(&text, swap));
    functions.add("camelcase", |text: Str| pascal_case(&text));
    functions.add("snakecase", |text: Str| connect_words(&text, '_'));
    functions.add("kebabcase", |text: Str| connect_words(&text, '-'));
}

fn characters(text: &[u8]) -> impl Iterator<Item = char> {
    unicode::characters(text).map(|(character, _)| character)
}

/// Changes each character, given the one before it. A space is before the first.
fn recase(text: &[u8], change: impl Fn(char, char) -> char) -> String {
    let mut before = ' ';
    characters(text).map(|character| change(std::mem::replace(&mut before, character), character)).collect()
}

/// Go maps one character to one, so `ß` has no capital.
fn upper(character: char) -> char {
    match character {
        '\u{1f80}'..='\u{1f87}' | '\u{1f90}'..='\u{1f97}' | '\u{1fa0}'..='\u{1fa7}' => shifted(character, 8),
        '\u{1fb3}' | '\u{1fc3}' | '\u{1ff3}' => shifted(character, 9),
        _ if character.to_uppercase().len() > 1 => character,
        _ => character.to_uppercase().next().unwrap_or(character),
    }
}

fn shifted(character: char, distance: u32) -> char {
    char::from_u32(u32::from(character) + distance).unwrap_or(character)
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// Title case is upper case but for four digraphs, and for Georgian, which has none.
fn title(character: char) -> char {
    match lower(character) {
        'ǆ' | 'ǉ' | 'ǌ' | 'ǳ' => shifted(upper(character), 1),
        '\u{10d0}'..='\u{10ff}' => character,
        _ => upper(character),
    }
}

fn ends_word(character: char) -> bool {
    if character.is_ascii() {
        !character.is_ascii_alphanumeric() && character != '_'
    } else {
        character.is_whitespace()
    }
}

fn swap(before: char, character: char) -> char {
    match category(character) {
        "Lu" | "Lt" => lower(character),
        "Ll" if before.is_whitespace() => title(character),
        "Ll" => upper(character),
        _ => character,
    }
}

fn is_connector(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

/// Drops the connector before each word and capitalises the word. Capitals that start a word become one capital.
fn pascal_case(text: &[u8]) -> String {
    let mut output = String::new();
    let (mut starts_word, mut in_capitals, mut seen_word) = (true, false, false);
    for character in characters(text) {
        let is_capital = category(character) == "Lu";
        if starts_word && !is_connector(character) {
            if std::mem::replace(&mut seen_word, true) {
                output.pop();
            }
            output.push(upper(character));
            in_capitals = is_capital;
        } else {
            in_capitals &= is_capital;
            output.push(if in_capitals { lower(character) } else { character });
        }
        starts_word = is_connector(character);
    }
    // Sprig doubles the end of a text that is all connectors.
    output.extend(characters(text).last().filter(|_| !seen_word));
    output
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Connector,
    Punctuation,
    Capital,
    Letter,
    Number,
    Other,
}

fn class(character: char) -> Class {
    let is_ideograph =
        matches!(character, '\u{4e00}'..='\u{9fcc}' | '\u{3400}'..='\u{4d85}' | '\u{20000}'..='\u{2b81d}');
    match category(character).as_bytes() {
        _ if is_connector(character) => Class::Connector,
        [b'P', _] => Class::Punctuation,
        b"Lu" => Class::Capital,
        [b'L', _] if !is_ideograph => Class::Letter,
        [b'N', _] => Class::Number,
        _ => Class::Other,
    }
}

/// Splits into runs of one class. A capital goes with the letters after it: `HTTPServer` is `HTTP` and `Server`.
fn words(mut text: &[char]) -> Vec<(Class, &[char])> {
    let run = |text: &[char], wanted: Class| text.iter().take_while(|&&character| class(character) == wanted).count();
    let mut words = Vec::new();
    while let Some(first) = text.first().copied().map(class) {
        let length = match (first, run(text, first)) {
            (Class::Punctuation, _) => {
                text.iter().take_while(|&&character| category(character).starts_with('P')).count()
            }
            (Class::Capital, 1) => 1 + run(&text[1..], Class::Letter),
            (Class::Capital, length) if text.get(length).copied().map(class) == Some(Class::Letter) => length - 1,
            (_, length) => length,
        };
        words.push((first, &text[..length]));
        text = &text[length..];
    }
    words
}

/// Lower-cases the words and joins them. A number goes with the letters after it, or else with the word before it.
fn connect_words(text: &[u8], connector: char) -> String {
    let text: Vec<char> = characters(text).collect();
    let words = words(&text);
    let mut output = String::new();
    let mut before = Class::Connector;
    let mut in_number = false;
    for (index, &(class, word)) in words.iter().enumerate() {
        let letters_follow = words.get(index + 1).is_some_and(|(next, _)| *next == Class::Letter);
        let attached = match (before, class) {
            (Class::Connector | Class::Punctuation, _) | (_, Class::Connector | Class::Punctuation) => true,
            (_, Class::Letter | Class::Number) if in_number => true,
            (_, Class::Number) => !letters_follow,
            _ => false,
        };
        output.extend((!attached).then_some(connector));
        output.extend(word.iter().map(|&character| match class {
            Class::Connector => connector,
            Class::Capital if category(character) == "Lu" => lower(character),
            _ => character,
        }));
        in_number = class == Class::Number || in_number && class == Class::Letter;
        before = class;
    }
    output
}
