//! Reads JSON. Templates can print the errors, so they have Go's wording.

use keelson_gotemplate::limits::{Walk, check_list};
use keelson_gotemplate::{Error, Map, Result, Str, Value, strconv, unicode};
use keelson_limits::{budget, footprint};

/// The value, and the complaint about the first number that was too large and is nil in it.
pub(super) fn read(text: &Str) -> Result<(Value, Option<Error>)> {
    budget::check(footprint::of_json_text(text))?;
    let mut reader = Reader { text, position: 0, too_large: None };
    let value = reader.value(&mut Walk::default())?;
    if reader.next_symbol().is_some() {
        return Err(reader.unexpected("after top-level value"));
    }
    Ok((value, reader.too_large))
}

struct Reader<'a> {
    text: &'a Str,
    position: usize,
    too_large: Option<Error>,
}

impl Reader<'_> {
    fn peek(&self) -> Option<u8> {
        self.text.get(self.position).copied()
    }

    fn accept(&mut self, any_of: &[u8]) -> bool {
        let found = self.peek().is_some_and(|byte| any_of.contains(&byte));
        self.position += usize::from(found);
        found
    }

    fn next_symbol(&mut self) -> Option<u8> {
        while self.accept(b" \t\r\n") {}
        self.peek()
    }

    fn accept_symbol(&mut self, symbol: u8) -> bool {
        self.next_symbol();
        self.accept(&[symbol])
    }

    fn unexpected(&self, context: &str) -> Error {
        self.peek().map_or_else(|| Error::new("unexpected end of JSON input"), |_| self.invalid(context))
    }

    /// Within a number, a word or an escape, Go takes the end of the input for a space.
    fn invalid(&self, context: &str) -> Error {
        let quoted = keelson_gotemplate::fmt::sprintf(b"%q", &[Value::Uint8(self.peek().unwrap_or(b' '))]);
        Error::new(format_args!("invalid character {} {context}", Str::from(quoted.unwrap_or_default())))
    }

    fn value(&mut self, walk: &mut Walk) -> Result<Value> {
        match self.next_symbol() {
            Some(b'{') => walk.descend(|walk| self.object(walk)),
            Some(b'[') => walk.descend(|walk| self.array(walk)),
            Some(b'"') => self.string().map(Value::String),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.word("true", true.into()),
            Some(b'f') => self.word("false", false.into()),
            Some(b'n') => self.word("null", Value::Nil),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value> {
        match word.bytes().find(|&letter| !self.accept(&[letter])) {
            Some(letter) => Err(self.invalid(&format!("in literal {word} (expecting '{}')", char::from(letter)))),
            None => Ok(value),
        }
    }

    /// Reads from an opening bracket through `close`.
    fn items(&mut self, close: u8, context: &str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.position += 1;
        if self.accept_symbol(close) {
            return Ok(());
        }
        for count in 1.. {
            check_list(count)?;
            item(self)?;
            if !self.accept_symbol(b',') {
                break;
            }
        }
        if self.accept_symbol(close) { Ok(()) } else { Err(self.unexpected(context)) }
    }

    fn array(&mut self, walk: &mut Walk) -> Result<Value> {
        let mut items = Vec::new();
        self.items(b']', "after array element", |reader| reader.value(walk).map(|item| items.push(item)))?;
        Ok(items.into())
    }

    fn object(&mut self, walk: &mut Walk) -> Result<Value> {
        let map = Map::new();
        self.items(b'}', "after object key:value pair", |reader| {
            if reader.next_symbol() != Some(b'"') {
                return Err(reader.unexpected("looking for beginning of object key string"));
            }
            let key = reader.string()?;
            if !reader.accept_symbol(b':') {
                return Err(reader.unexpected("after object key"));
            }
            map.insert(key, reader.value(walk)?);
            Ok(())
        })?;
        Ok(map.into())
    }

    fn digits(&mut self, context: &str) -> Result<()> {
        let count = self.text[self.position..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.position += count;
        if count == 0 { Err(self.invalid(context)) } else { Ok(()) }
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.position;
        self.accept(b"-");
        if !self.accept(b"0") {
            self.digits("in numeric literal")?;
        }
        if self.accept(b".") {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.accept(b"eE") {
            self.accept(b"+-");
            self.digits("in exponent of numeric literal")?;
        }
        let digits = self.text.slice(start..self.position);
        let number = strconv::parse_float(&digits);
        if number.is_none() && self.too_large.is_none() {
            self.too_large =
                Some(Error::new(format_args!("json: cannot unmarshal number {digits} into Go value of type float64")));
        }
        Ok(number.map_or(Value::Nil, Value::from))
    }

    fn string(&mut self) -> Result<Str> {
        self.position += 1;
        let mut decoded = Vec::new();
        loop {
            let start = self.position;
            let is_plain = |byte: &&u8| matches!(byte, b' '..0x80) && !matches!(byte, b'"' | b'\\');
            self.position += self.text[start..].iter().take_while(is_plain).count();
            let plain = start..self.position;
            let character = match unicode::decode(&self.text[self.position..]) {
                Some(('"', _)) => {
                    self.position += 1;
                    return Ok(if decoded.is_empty() {
                        self.text.slice(plain)
                    } else {
                        [&decoded, &self.text[plain]].concat().into()
                    });
                }
                Some(('\\', _)) => self.escape()?,
                Some((character @ ' '.., length)) => {
                    self.position += length;
                    character
                }
                _ => return Err(self.unexpected("in string literal")),
            };
            decoded.extend_from_slice(&self.text[plain]);
            unicode::push(&mut decoded, character);
        }
    }

    fn escape(&mut self) -> Result<char> {
        self.position += 1;
        let character = match self.peek() {
            Some(byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.invalid("in string escape code")),
        };
        self.position += 1;
        Ok(character)
    }

    /// Half of a surrogate pair on its own is U+FFFD.
    fn unicode_escape(&mut self) -> Result<char> {
        let first = self.code_unit()?;
        let after_first = self.position;
        if (0xd800..0xdc00).contains(&first) && self.text[after_first..].starts_with(b"\\u") {
            self.position += 1;
            if let Some(Ok(character)) = char::decode_utf16([first, self.code_unit()?]).next() {
                return Ok(character);
            }
            self.position = after_first;
        }
        Ok(char::from_u32(first.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    /// Reads `u` and four hexadecimal digits.
    fn code_unit(&mut self) -> Result<u16> {
        self.position += 1;
        (0..4).try_fold(0, |unit, _| {
            let digit = self.peek().and_then(|byte| char::from(byte).to_digit(16));
            let digit = digit.ok_or_else(|| self.invalid("in \\u hexadecimal character escape"))?;
            self.position += 1;
            Ok(unit << 4 | digit as u16)
        })
    }
}
