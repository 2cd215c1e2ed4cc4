//! Helm's two dialects of file patterns. Matching takes time in proportion to pattern times name.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

const MAX_BRACE_DEPTH: usize = 100;

type Input<'a> = Peekable<Chars<'a>>;

/// A compiled pattern for paths with forward slashes.
#[derive(Debug, Clone)]
pub struct Glob(Vec<Token>);

#[derive(Debug, Clone, PartialEq)]
enum Token {
    Literal(char),
    /// `?`
    One,
    /// `*`
    WithinName,
    /// `**`
    Anything,
    Class {
        is_negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
    Choice(Vec<Vec<Token>>),
}

impl Glob {
    /// The dialect of `.helmignore` and `--show-only`: `*`, `?`, `[a-z]`, `[^a-z]` and `\`. `None` if malformed.
    pub fn simple(pattern: &str) -> Option<Self> {
        let (mut input, mut tokens) = (pattern.chars().peekable(), Vec::new());
        while let Some(character) = input.next() {
            tokens.push(match character {
                '*' => Token::WithinName,
                '?' => Token::One,
                '[' => simple_class(&mut input)?,
                '\\' => Token::Literal(input.next()?),
                other => Token::Literal(other),
            });
        }
        Some(Self(tokens))
    }

    /// The dialect of `.Files.Glob`, which has `**` and `{a,b}`, and negates with `[!a-z]`. `None` if malformed.
    pub(crate) fn extended(pattern: &str) -> Option<Self> {
        extended_sequence(&mut pattern.chars().peekable(), 0).map(Self)
    }

    pub fn matches(&self, path: &str) -> bool {
        let path: Vec<char> = path.chars().collect();
        let mut reached = vec![false; path.len() + 1];
        reached[0] = true;
        // Helm's library checks the two ends of `a/**/b` apart, so that they may overlap.
        if let Some(middle) = self.0.iter().position(|token| *token == Token::Anything)
            && let (Some(prefix), Some(suffix)) = (literal(&self.0[..middle]), literal(&self.0[middle + 1..]))
        {
            return path.starts_with(&prefix) && path.ends_with(&suffix);
        }
        advance(&self.0, &path, &mut reached);
        reached[path.len()]
    }
}

fn literal(tokens: &[Token]) -> Option<Vec<char>> {
    tokens.iter().map(|token| if let Token::Literal(character) = token { Some(*character) } else { None }).collect()
}

/// Turns the positions in `path` that are reached before `tokens` into those that are reached after them.
fn advance(tokens: &[Token], path: &[char], reached: &mut [bool]) {
    for token in tokens {
        match token {
            _ if !reached.contains(&true) => return,
            Token::WithinName | Token::Anything => {
                for (at, &character) in path.iter().enumerate() {
                    reached[at + 1] |= reached[at] && token.accepts(character);
                }
            }
            Token::Choice(choices) => {
                let before = reached.to_vec();
                reached.fill(false);
                for choice in choices {
                    let mut after = before.clone();
                    advance(choice, path, &mut after);
                    reached.iter_mut().zip(after).for_each(|(any, this)| *any |= this);
                }
            }
            _ => {
                for (at, &character) in path.iter().enumerate().rev() {
                    reached[at + 1] = reached[at] && token.accepts(character);
                }
                reached[0] = false;
            }
        }
    }
}

impl Token {
    fn accepts(&self, character: char) -> bool {
        match self {
            Self::Literal(literal) => *literal == character,
            Self::One | Self::WithinName => character != '/',
            Self::Anything | Self::Choice(_) => true,
            Self::Class { is_negated, ranges } => ranges.iter().any(|range| range.contains(&character)) != *is_negated,
        }
    }
}

fn simple_class(input: &mut Input<'_>) -> Option<Token> {
    let member = |input: &mut Input<'_>| match input.next()? {
        '-' | ']' => None,
        '\\' => input.next(),
        other => Some(other),
    };
    let is_negated = input.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || input.next_if_eq(&']').is_none() {
        let low = member(input)?;
        ranges.push(low..=if input.next_if_eq(&'-').is_some() { member(input)? } else { low });
    }
    Some(Token::Class { is_negated, ranges })
}

fn extended_sequence(input: &mut Input<'_>, depth: usize) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    while let Some(character) = input.next_if(|next| depth == 0 || !matches!(next, ',' | '}')) {
        tokens.push(match character {
            '*' if input.next_if_eq(&'*').is_some() => Token::Anything,
            '*' => Token::WithinName,
            '?' => Token::One,
            '[' => extended_class(input)?,
            '{' if depth == MAX_BRACE_DEPTH => return None,
            '{' => {
                let mut choices = vec![extended_sequence(input, depth + 1)?];
                while input.next() == Some(',') {
                    choices.push(extended_sequence(input, depth + 1)?);
                }
                Token::Choice(choices)
            }
            '\\' if input.peek().is_none() => break,
            '\\' => Token::Literal(input.next()?),
            other => Token::Literal(other),
        });
    }
    Some(tokens)
}

/// Either one range or a list of characters, never both.
fn extended_class(input: &mut Input<'_>) -> Option<Token> {
    let is_negated = input.next_if_eq(&'!').is_some();
    let mut character = input.next().filter(|first| *first != ']')?;
    if input.next_if_eq(&'-').is_some() {
        let range = character..=input.next()?;
        return (input.next()? == ']' && !range.is_empty()).then(|| Token::Class { is_negated, ranges: vec![range] });
    }
    let mut ranges = Vec::new();
    while character != ']' {
        let member = if character == '\\' { input.next()? } else { character };
        ranges.push(member..=member);
        character = input.next()?;
    }
    Some(Token::Class { is_negated, ranges })
}
