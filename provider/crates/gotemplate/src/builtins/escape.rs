//! `html`, `js` and `urlquery`.

use crate::limits::check_text;
use crate::{Functions, Rest, Result, Value, fmt, unicode};

pub(super) fn register(functions: &mut Functions) {
    functions.add("html", |values: Rest<Value>| escape(values, html));
    functions.add("js", |values: Rest<Value>| escape(values, javascript));
    functions.add("urlquery", |values: Rest<Value>| escape(values, url_query));
}

fn escape(Rest(mut values): Rest<Value>, write: fn(&mut Vec<u8>, char, &[u8])) -> Result<Vec<u8>> {
    values.iter_mut().filter(|value| value.is_nil()).for_each(|value| *value = "<no value>".into());
    let mut output = Vec::new();
    for (character, bytes) in unicode::characters(&fmt::sprint(&values)?) {
        write(&mut output, character, bytes);
        check_text(output.len())?;
    }
    Ok(output)
}

fn html(output: &mut Vec<u8>, character: char, bytes: &[u8]) {
    output.extend_from_slice(match character {
        '\0' => "\u{fffd}".as_bytes(),
        '"' => b"&#34;",
        '\'' => b"&#39;",
        '&' => b"&amp;",
        '<' => b"&lt;",
        '>' => b"&gt;",
        _ => bytes,
    });
}

fn javascript(output: &mut Vec<u8>, character: char, bytes: &[u8]) {
    if matches!(character, '\\' | '\'' | '"') {
        output.extend_from_slice(&[b'\\', bytes[0]]);
    } else if matches!(character, '<' | '>' | '&' | '=') || character != '\x7f' && !unicode::is_printable(character) {
        output.extend_from_slice(format!("\\u{:04X}", u32::from(character)).as_bytes());
    } else {
        output.extend_from_slice(bytes);
    }
}

fn url_query(output: &mut Vec<u8>, character: char, bytes: &[u8]) {
    match character {
        ' ' => output.push(b'+'),
        '-' | '_' | '.' | '~' | '0'..='9' | 'A'..='Z' | 'a'..='z' => output.extend_from_slice(bytes),
        _ => bytes.iter().for_each(|byte| output.extend_from_slice(format!("%{byte:02X}").as_bytes())),
    }
}
