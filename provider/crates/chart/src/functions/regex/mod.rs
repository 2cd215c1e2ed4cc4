//! Regular expressions, with Go's syntax and its rules for empty matches and for `$` in a replacement.

pub(crate) mod translate;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use keelson_gotemplate::limits::{check_list, check_text, exceeded};
use keelson_gotemplate::{Composite, Error, Functions, List, Result, Str, unicode};
use keelson_limits::budget::Charge;
use regex::bytes::{Captures, Regex, RegexBuilder};

use super::lists::add_all;
use super::marshal::or_empty;

const MAX_CACHED: usize = 64;
const MAX_PATTERN_BYTES: usize = 128 << 10;
/// The sizes that a compiled pattern is given room for, one after the other. Nearly all fit the first.
const COMPILED_BYTES: [usize; 2] = [256 << 10, 10 << 20];

pub(super) fn register(functions: &mut Functions) {
    let cache = Cache::default();
    let patterns = cache.clone();
    functions.add("regexMatch", move |pattern: Str, text: Str| {
        or_empty(patterns.get(&pattern).map(|pattern| pattern.regex.is_match(&text)))
    });
    let patterns = cache.clone();
    functions.add("mustRegexMatch", move |pattern: Str, text: Str| {
        patterns.get(&pattern).map(|pattern| pattern.regex.is_match(&text))
    });
    let patterns = cache.clone();
    add_all(functions, ["regexFind", "mustRegexFind"], move |pattern: Str, text: Str| {
        patterns.get(&pattern).map(|pattern| text.slice(pattern.matches(&text).next().unwrap_or_default()))
    });
    let patterns = cache.clone();
    add_all(functions, ["regexFindAll", "mustRegexFindAll"], move |pattern: Str, text: Str, most: i64| {
        patterns.get(&pattern)?.find_all(&text, most)
    });
    let patterns = cache.clone();
    add_all(functions, ["regexSplit", "mustRegexSplit"], move |pattern: Str, text: Str, most: i64| {
        patterns.get(&pattern)?.split(&text, most)
    });
    let patterns = cache.clone();
    add_all(functions, ["regexReplaceAll", "mustRegexReplaceAll"], move |pattern: Str, text: Str, template: Str| {
        patterns.get(&pattern)?.replace(&text, &template, template.contains(&b'$'))
    });
    add_all(
        functions,
        ["regexReplaceAllLiteral", "mustRegexReplaceAllLiteral"],
        move |pattern: Str, text: Str, new: Str| cache.get(&pattern)?.replace(&text, &new, false),
    );
    functions.add("regexQuoteMeta", |text: Str| {
        let escaped = |byte: &u8| br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
        text.iter().flat_map(escaped).collect::<Vec<u8>>()
    });
}

#[derive(Clone, Default)]
struct Cache(Rc<RefCell<HashMap<Str, Rc<Pattern>>>>);

impl Cache {
    fn get(&self, source: &Str) -> Result<Rc<Pattern>> {
        let mut patterns = self.0.borrow_mut();
        if let Some(pattern) = patterns.get(source) {
            return Ok(Rc::clone(pattern));
        }
        let pattern = Rc::new(Pattern::compile(source)?);
        if patterns.len() == MAX_CACHED {
            patterns.clear();
        }
        patterns.insert(source.clone(), Rc::clone(&pattern));
        Ok(pattern)
    }
}

struct Pattern {
    regex: Regex,
    is_empty: bool,
    /// Each named group's name and number.
    names: Vec<(String, usize)>,
    _charge: Charge,
}

impl Pattern {
    fn compile(source: &[u8]) -> Result<Self> {
        let invalid = |problem: &dyn std::fmt::Display| Error::new(format_args!("error parsing regexp: {problem}"));
        if source.len() > MAX_PATTERN_BYTES {
            return Err(too_large(format_args!("is longer than the limit of {} KiB", MAX_PATTERN_BYTES >> 10)));
        }
        let source = std::str::from_utf8(source).map_err(|_| invalid(&"invalid UTF-8"))?;
        let translation =
            translate::translate(source).map_err(|problem| invalid(&format_args!("{problem}: `{source}`")))?;
        for room in COMPILED_BYTES {
            let regex = match RegexBuilder::new(&translation.pattern).size_limit(room).build() {
                Err(regex::Error::CompiledTooBig(_)) => continue,
                Err(regex::Error::Syntax(problem)) if problem.contains("maximum number of nested") => {
                    return Err(too_large(format_args!("is nested deeper than the limit of 250 levels")));
                }
                built => built.map_err(|error| invalid(&error))?,
            };
            // It is compiled forwards and backwards.
            let _charge = Charge::reserve(2 * room)?;
            return Ok(Self { regex, is_empty: source.is_empty(), names: translation.names, _charge });
        }
        Err(too_large(format_args!("compiles to more than the limit of {} MiB", COMPILED_BYTES[1] >> 20)))
    }

    /// The matches, without an empty one that touches the one before. Searches resume at whole characters.
    fn matches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (mut position, mut last_end) = (0, None);
        std::iter::from_fn(move || {
            while position <= text.len() {
                let found = self.regex.find_at(text, position)?.range();
                position = found.end;
                if found.is_empty() {
                    position += unicode::decode(&text[position..]).map_or(1, |(_, length)| length);
                }
                if last_end.replace(found.end) != Some(found.end) {
                    return Some(found);
                }
            }
            None
        })
    }

    fn find_all(&self, text: &Str, most: i64) -> Result<List> {
        let mut found = Vec::new();
        for range in self.matches(text).take(most.try_into().unwrap_or(usize::MAX)) {
            found.push(text.slice(range));
            check_list(found.len())?;
        }
        Ok(if found.is_empty() { List::nil(Composite::STRINGS) } else { List::of_strings(found) })
    }

    fn split(&self, text: &Str, most: i64) -> Result<List> {
        let most = most.try_into().unwrap_or(usize::MAX);
        if most == 0 {
            return Ok(List::nil(Composite::STRINGS));
        }
        if text.is_empty() && !self.is_empty {
            return Ok(List::of_strings([Str::EMPTY]));
        }
        let mut parts = Vec::new();
        let mut last = 0..0;
        for found in self.matches(text).filter(|found| found.end > 0).take(most - 1) {
            parts.push(text.slice(last.end..found.start));
            check_list(parts.len())?;
            last = found;
        }
        if last.start != text.len() {
            parts.push(text.slice(last.end..text.len()));
        }
        Ok(List::of_strings(parts))
    }

    fn replace(&self, text: &[u8], replacement: &[u8], expands: bool) -> Result<Vec<u8>> {
        let mut output = Vec::with_capacity(text.len());
        let mut copied = 0;
        for found in self.matches(text) {
            output.extend_from_slice(&text[copied..found.start]);
            match expands.then(|| self.regex.captures_at(text, found.start)).flatten() {
                Some(captures) => self.expand(&mut output, replacement, &captures)?,
                None => output.extend_from_slice(replacement),
            }
            check_text(output.len())?;
            copied = found.end;
        }
        output.extend_from_slice(&text[copied..]);
        Ok(output)
    }

    fn expand(&self, output: &mut Vec<u8>, mut template: &[u8], captures: &Captures) -> Result<()> {
        while let Some(dollar) = memchr::memchr(b'$', template) {
            output.extend_from_slice(&template[..dollar]);
            template = &template[dollar + 1..];
            if let Some((name, rest)) = group_reference(template) {
                output.extend_from_slice(self.group(name, captures).unwrap_or_default());
                check_text(output.len())?;
                template = rest;
            } else {
                output.push(b'$');
                template = template.strip_prefix(b"$").unwrap_or(template);
            }
        }
        output.extend_from_slice(template);
        Ok(())
    }

    fn group<'t>(&self, name: &[u8], captures: &Captures<'t>) -> Option<&'t [u8]> {
        let found = match std::str::from_utf8(name).ok()?.parse() {
            Ok(number) if name == b"0" || !name.starts_with(b"0") => captures.get(number),
            _ => self
                .names
                .iter()
                .filter(|(known, _)| known.as_bytes() == name)
                .find_map(|(_, number)| captures.get(*number)),
        };
        found.map(|found| found.as_bytes())
    }
}

fn too_large(problem: std::fmt::Arguments) -> Error {
    exceeded(format_args!("the regular expression {problem}"))
}

/// Splits `name` or `{name}` from the text after it.
fn group_reference(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let braced = text.strip_prefix(b"{");
    let inside = braced.unwrap_or(text);
    let is_word = |character| character == '_' || unicode::is_letter(character) || unicode::is_digit(character);
    let length =
        unicode::characters(inside).take_while(|(character, _)| is_word(*character)).map(|(_, bytes)| bytes.len());
    let (name, rest) = inside.split_at(length.sum());
    let rest = if braced.is_some() { rest.strip_prefix(b"}")? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}
