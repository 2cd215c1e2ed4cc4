//! Searching, cutting, joining and padding strings. Lengths and positions count bytes.

use keelson_gotemplate::limits::{check_list, check_text};
use keelson_gotemplate::{Composite, Error, Functions, List, Map, Rest, Result, Str, Value, fmt, strconv, unicode};
use keelson_limits::{budget, footprint};
use memchr::memmem;

use super::convert::{to_string, to_strings};

pub(super) fn register(functions: &mut Functions) {
    functions.add("hello", || "Hello!");
    functions.add("contains", |part: Str, text: Str| memmem::find(&text, &part).is_some());
    functions.add("hasPrefix", |prefix: Str, text: Str| text.starts_with(&prefix));
    functions.add("hasSuffix", |suffix: Str, text: Str| text.ends_with(&suffix));
    functions.add("plural", |one: Str, many: Str, count: i64| if count == 1 { one } else { many });

    functions.add("trim", |text: Str| trim_matching(&text, char::is_whitespace));
    functions.add("trimAll", trim_all);
    functions.add("trimall", trim_all);
    functions.add(
        "trimPrefix",
        |prefix: Str, text: Str| {
            if text.starts_with(&prefix) { text.slice(prefix.len()..text.len()) } else { text }
        },
    );
    functions.add(
        "trimSuffix",
        |suffix: Str, text: Str| {
            if text.ends_with(&suffix) { text.slice(0..text.len() - suffix.len()) } else { text }
        },
    );
    functions.add("trunc", truncate);
    functions.add("substr", substring);

    functions.add("quote", |values: Rest<Value>| {
        each_spaced(values, |output, value| to_string(value).map(|text| strconv::quote(output, &text)))
    });
    functions.add("squote", |values: Rest<Value>| each_spaced(values, single_quote));
    functions.add("cat", |values: Rest<Value>| each_spaced(values, fmt::write_value));
    functions.add("indent", |spaces: i64, text: Str| indent(b"", spaces, &text));
    functions.add("nindent", |spaces: i64, text: Str| indent(b"\n", spaces, &text));
    functions.add("repeat", repeat);
    functions.add("replace", replace);
    functions.add("join", |separator: Str, items: Value| join(&separator, &to_strings(&items)?));

    functions.add("splitList", |separator: Str, text: Str| split(&separator, -1, &text).map(List::of_strings));
    functions.add("split", |separator: Str, text: Str| split(&separator, -1, &text).and_then(numbered));
    functions.add("splitn", |separator: Str, most: i64, text: Str| split(&separator, most, &text).and_then(numbered));
}

fn trim_matching(text: &Str, unwanted: impl Fn(char) -> bool) -> Str {
    let leading = unicode::characters(text).take_while(|(character, _)| unwanted(*character));
    let start: usize = leading.map(|(_, bytes)| bytes.len()).sum();
    let mut end = text.len();
    while let Some((character, length)) = last_character(&text[start..end])
        && unwanted(character)
    {
        end -= length;
    }
    text.slice(start..end)
}

fn last_character(text: &[u8]) -> Option<(char, usize)> {
    let (character, bytes) = unicode::characters(&text[text.len().saturating_sub(4)..]).last()?;
    Some((character, bytes.len()))
}

fn trim_all(unwanted: Str, text: Str) -> Str {
    let mut unwanted: Vec<char> = unicode::characters(&unwanted).map(|(character, _)| character).collect();
    unwanted.sort_unstable();
    trim_matching(&text, |character| unwanted.binary_search(&character).is_ok())
}

/// Keeps the first `length` bytes, or the last ones if it is negative.
fn truncate(length: i64, text: Str) -> Str {
    let kept = length.unsigned_abs().min(text.len() as u64) as usize;
    text.slice(if length < 0 { text.len() - kept..text.len() } else { 0..kept })
}

fn substring(start: i64, end: i64, text: Str) -> Result<Str> {
    let length = text.len() as i64;
    let (start, end) = if start < 0 { (0, end) } else { (start, if end < 0 { length } else { end.min(length) }) };
    bounds(start, end, text.len()).map(|range| text.slice(range))
}

/// The range of Go's `[start:end]` on something of this length.
pub(super) fn bounds(start: i64, end: i64, length: usize) -> Result<std::ops::Range<usize>> {
    if [0, start, end, length as i64].is_sorted() {
        return Ok(start as usize..end as usize);
    }
    Err(Error::new(format_args!("slice bounds out of range [{start}:{end}] with length {length}")))
}

/// Writes the values that are not nil, with a space between them.
fn each_spaced(Rest(values): Rest<Value>, write: impl Fn(&mut Vec<u8>, &Value) -> Result<()>) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    for (index, value) in values.iter().filter(|value| !value.is_nil()).enumerate() {
        if index > 0 {
            output.push(b' ');
        }
        write(&mut output, value)?;
        check_text(output.len())?;
    }
    Ok(output)
}

fn single_quote(output: &mut Vec<u8>, value: &Value) -> Result<()> {
    output.push(b'\'');
    fmt::write_value(output, value)?;
    output.push(b'\'');
    Ok(())
}

fn repetitions(count: i64) -> Result<usize> {
    count.try_into().map_err(|_| Error::new(format_args!("the count cannot be negative: {count}")))
}

fn indent(prefix: &[u8], spaces: i64, text: &[u8]) -> Result<Vec<u8>> {
    let spaces = repetitions(spaces)?;
    let lines = memchr::memchr_iter(b'\n', text).count() + 1;
    let length = spaces.saturating_mul(lines).saturating_add(prefix.len() + text.len());
    check_text(length)?;
    let mut output = Vec::with_capacity(length);
    output.extend_from_slice(prefix);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text).map(|newline| newline + 1).chain([text.len()]) {
        output.resize(output.len() + spaces, b' ');
        output.extend_from_slice(&text[start..end]);
        start = end;
    }
    Ok(output)
}

fn repeat(count: i64, text: Str) -> Result<Vec<u8>> {
    let count = repetitions(count)?;
    check_text(count.saturating_mul(text.len()))?;
    Ok(text.repeat(count))
}

fn replace(old: Str, new: Str, text: Str) -> Result<Str> {
    if old.is_empty() {
        let boundaries = unicode::characters(&text).scan(0, |end, (_, bytes)| {
            *end += bytes.len();
            Some(*end)
        });
        return replace_at([0].into_iter().chain(boundaries), 0, &new, &text);
    }
    replace_at(memmem::find_iter(&text, &old), old.len(), &new, &text)
}

fn replace_at(starts: impl Iterator<Item = usize>, length: usize, new: &[u8], text: &Str) -> Result<Str> {
    let mut starts = starts.peekable();
    if starts.peek().is_none() {
        return Ok(text.clone());
    }
    let mut output = Vec::with_capacity(text.len());
    let mut copied = 0;
    for start in starts {
        output.extend_from_slice(&text[copied..start]);
        output.extend_from_slice(new);
        check_text(output.len())?;
        copied = start + length;
    }
    output.extend_from_slice(&text[copied..]);
    Ok(output.into())
}

pub(super) fn join(separator: &[u8], parts: &[Str]) -> Result<Vec<u8>> {
    check_text(separator.len().saturating_mul(parts.len().saturating_sub(1)))?;
    Ok(parts.join(separator))
}

/// Splits into at most `most` parts, or into all if that is negative. No separator means between characters.
fn split(separator: &[u8], most: i64, text: &Str) -> Result<Vec<Str>> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    let mut parts = Vec::new();
    if most == 0 || separator.is_empty() && text.is_empty() {
        return Ok(parts);
    }
    let finder = memmem::Finder::new(separator);
    let first_part = |rest: &[u8]| match separator {
        [] => unicode::decode(rest).map(|(_, length)| length).filter(|&length| length < rest.len()),
        _ => finder.find(rest),
    };
    let mut start = 0;
    while parts.len() + 1 < most
        && let Some(length) = first_part(&text[start..])
    {
        parts.push(text.slice(start..start + length));
        check_list(parts.len())?;
        start += length + separator.len();
    }
    parts.push(text.slice(start..text.len()));
    Ok(parts)
}

fn numbered(parts: Vec<Str>) -> Result<Map> {
    budget::check(parts.len() * 2 * footprint::VALUE)?;
    let entries = parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part));
    Ok(entries.collect::<Map>().with_type(Composite::STRING_MAP))
}
