//! Rewrites a pattern from Go's syntax into the `regex` crate's.
//!
//! The two look alike, but `\d`, `\w`, `\s` and `\b` are ASCII in Go, braces and brackets are literal more often, and
//! each accepts things that the other refuses. So every literal is written out as an escape.

use std::fmt::Write;

const MAX_REPEAT: u32 = 1000;
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("missing closing )")]
    UnclosedGroup,
    #[error("unexpected )")]
    UnopenedGroup,
    #[error("missing closing ]")]
    UnclosedClass,
    #[error("invalid character class range")]
    ClassRange,
    #[error("invalid escape sequence")]
    Escape,
    #[error("invalid named capture")]
    GroupName,
    #[error("invalid or unsupported Perl syntax")]
    PerlSyntax,
    #[error("missing argument to repetition operator")]
    NothingToRepeat,
    #[error("invalid nested repetition operator")]
    NestedRepeat,
    #[error("invalid repeat count")]
    RepeatCount,
}

#[derive(Default)]
pub(crate) struct Translation {
    pub(crate) pattern: String,
    /// Each named group's name and number. The pattern has no names, since Go's rules for them are looser.
    pub(crate) names: Vec<(String, usize)>,
}

pub(crate) fn translate(source: &str) -> Result<Translation, Problem> {
    let mut translator = Translator { rest: source, ..Translator::default() };
    while let Some(character) = translator.next() {
        if !"*+?{".contains(character) {
            translator.output.pattern += &std::mem::take(&mut translator.pending_flags);
        }
        translator.last = translator.element(character)?;
    }
    if translator.open_groups > 0 { Err(Problem::UnclosedGroup) } else { Ok(translator.output) }
}

/// What a repetition operator would apply to.
#[derive(Clone, Copy, Default)]
enum Last {
    #[default]
    Nothing,
    Atom,
    Repeat,
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    output: Translation,
    last: Last,
    /// In Go, flags may come between a repetition and what it repeats.
    pending_flags: String,
    open_groups: usize,
    captures: usize,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let character = characters.next()?;
        self.rest = characters.as_str();
        Some(character)
    }

    fn accept(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Reads through `end`, and returns what is before it.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before)
    }

    fn emit(&mut self, text: impl std::fmt::Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.output.pattern, "{text}");
    }

    fn literal(&mut self, character: char) {
        if character.is_ascii_alphanumeric() {
            self.emit(character);
        } else {
            self.emit(format_args!("\\x{{{:x}}}", u32::from(character)));
        }
    }

    fn element(&mut self, character: char) -> Result<Last, Problem> {
        match character {
            '(' => return self.group(),
            '|' => {
                self.emit('|');
                return Ok(Last::Nothing);
            }
            ')' => {
                self.open_groups = self.open_groups.checked_sub(1).ok_or(Problem::UnopenedGroup)?;
                self.emit(')');
            }
            '*' | '+' | '?' => return self.repeat(&character.to_string()),
            '{' => match self.counts()? {
                Some(counts) => return self.repeat(&format!("{{{counts}}}")),
                None => self.literal('{'),
            },
            '.' | '^' | '$' => self.emit(character),
            '[' => self.class()?,
            '\\' => return self.escape(),
            _ => self.literal(character),
        }
        Ok(Last::Atom)
    }

    fn repeat(&mut self, operator: &str) -> Result<Last, Problem> {
        match self.last {
            Last::Nothing => return Err(Problem::NothingToRepeat),
            Last::Repeat => return Err(Problem::NestedRepeat),
            Last::Atom => self.emit(operator),
        }
        if self.accept("?") {
            self.emit('?');
        }
        Ok(Last::Repeat)
    }

    /// Reads `n}`, `n,}` or `n,m}`. Anything else leaves the brace a literal.
    fn counts(&mut self) -> Result<Option<&'a str>, Problem> {
        let length = self.rest.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b',')).count();
        let (counts, after) = self.rest.split_at(length);
        let number = |digits: &str| {
            let is_number = !digits.is_empty() && !digits.contains(',') && (digits == "0" || !digits.starts_with('0'));
            is_number.then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        let most = if most.is_empty() { least } else { most };
        let (Some(least), Some(most), Some(rest)) = (number(least), number(most), after.strip_prefix('}')) else {
            return Ok(None);
        };
        self.rest = rest;
        if least <= most && most <= MAX_REPEAT { Ok(Some(counts)) } else { Err(Problem::RepeatCount) }
    }

    fn group(&mut self) -> Result<Last, Problem> {
        if self.accept("?P<") || self.accept("?<") {
            let is_name =
                |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let name = self.until(">").filter(is_name).ok_or(Problem::GroupName)?;
            self.output.names.push((name.to_owned(), self.captures + 1));
        } else if self.accept("?") {
            return self.flags();
        }
        self.captures += 1;
        self.open_groups += 1;
        self.emit('(');
        Ok(Last::Nothing)
    }

    fn flags(&mut self) -> Result<Last, Problem> {
        let (flags, rest) = self.rest.split_at(self.rest.find([':', ')']).ok_or(Problem::PerlSyntax)?);
        let (set, cleared) = flags.split_once('-').unwrap_or((flags, ""));
        if flags.ends_with('-') || !set.chars().chain(cleared.chars()).all(|flag| "imsU".contains(flag)) {
            return Err(Problem::PerlSyntax);
        }
        self.rest = &rest[1..];
        self.pending_flags.extend(set.chars().map(|flag| format!("(?{flag})")));
        self.pending_flags.extend(cleared.chars().map(|flag| format!("(?-{flag})")));
        if rest.starts_with(')') {
            return Ok(self.last);
        }
        self.open_groups += 1;
        self.emit("(?:");
        Ok(Last::Nothing)
    }

    fn escape(&mut self) -> Result<Last, Problem> {
        if self.accept("Q") {
            let quoted = self.until("\\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|character| self.literal(character));
            return Ok(if quoted.is_empty() { self.last } else { Last::Atom });
        }
        let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, assertion)) = assertions.into_iter().find(|(letter, _)| self.accept(letter)) {
            self.emit(assertion);
        } else if !self.escaped_class()? {
            let character = self.escaped_character()?;
            self.literal(character);
        }
        Ok(Last::Atom)
    }

    /// Translates `d`, `pL`, `p{Greek}` and their like, if one of them follows the backslash.
    fn escaped_class(&mut self) -> Result<bool, Problem> {
        let Some(letter) = self.rest.chars().next().filter(|letter| "dDwWsSpP".contains(*letter)) else {
            return Ok(false);
        };
        self.next();
        let negation = if letter.is_uppercase() { "^" } else { "" };
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            's' => r"\t\n\f\r\x20".to_owned(),
            _ => self.unicode_class()?,
        };
        self.emit(format_args!("[{negation}{members}]"));
        Ok(true)
    }

    fn unicode_class(&mut self) -> Result<String, Problem> {
        let name = if self.accept("{") { self.until("}").map(str::to_owned) } else { self.next().map(String::from) };
        let name = name.ok_or(Problem::ClassRange)?;
        let (letter, name) = name.strip_prefix('^').map_or(('p', &*name), |name| ('P', name));
        if !name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_- ".contains(&byte)) {
            return Err(Problem::ClassRange);
        }
        Ok(format!("\\{letter}{{{name}}}"))
    }

    fn escaped_character(&mut self) -> Result<char, Problem> {
        let octal_digits = self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        // A lone digit other than zero would be a back-reference, which Go does not have.
        if octal_digits > 1 || self.rest.starts_with('0') {
            return self.code(octal_digits, 8);
        }
        match self.next().ok_or(Problem::Escape)? {
            'x' if self.accept("{") => {
                let character = self.code(self.rest.find('}').ok_or(Problem::Escape)?, 16);
                self.next();
                character
            }
            'x' => self.code(2, 16),
            'a' => Ok('\x07'),
            'f' => Ok('\x0c'),
            'n' => Ok('\n'),
            'r' => Ok('\r'),
            't' => Ok('\t'),
            'v' => Ok('\x0b'),
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => Ok(other),
            _ => Err(Problem::Escape),
        }
    }

    fn code(&mut self, length: usize, radix: u32) -> Result<char, Problem> {
        let (digits, rest) = self.rest.split_at_checked(length).ok_or(Problem::Escape)?;
        self.rest = rest;
        let code = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
        code.and_then(char::from_u32).ok_or(Problem::Escape)
    }

    fn class(&mut self) -> Result<(), Problem> {
        let opening = if self.accept("^") { "[^" } else { "[" };
        self.emit(opening);
        // The first member may be `]`.
        self.class_member()?;
        while !self.accept("]") {
            self.class_member()?;
        }
        self.emit(']');
        Ok(())
    }

    fn class_member(&mut self) -> Result<(), Problem> {
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
            if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
                return Err(Problem::ClassRange);
            }
            self.rest = rest;
            self.emit(format_args!("[:{name}:]"));
            return Ok(());
        }
        let start = self.rest;
        if self.accept("\\") && self.escaped_class()? {
            return Ok(());
        }
        self.rest = start;
        let low = self.class_character()?;
        self.literal(low);
        if !self.rest.starts_with("-]") && self.accept("-") {
            let high = Some(self.class_character()?).filter(|&high| high >= low).ok_or(Problem::ClassRange)?;
            self.emit('-');
            self.literal(high);
        }
        Ok(())
    }

    fn class_character(&mut self) -> Result<char, Problem> {
        match self.next().ok_or(Problem::UnclosedClass)? {
            '\\' => self.escaped_character(),
            character => Ok(character),
        }
    }
}
