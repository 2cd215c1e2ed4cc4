//! Texts that YAML 1.1 takes for times. They stay text when read, but are quoted when written.

use std::ops::RangeInclusive;

/// A date, alone or with a time of day: `2001-1-2`, `2001-01-02 3:04:05`, `2001-01-02T03:04:05.6Z`.
pub(crate) fn is_timestamp(text: &str) -> bool {
    Fields(text).timestamp().is_some()
}

/// A number in base 60, such as `1:30` or `-12:30:45.5`.
pub(crate) fn is_sexagesimal(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let Some((first, others)) = whole.split_once(':') else { return false };
    first.starts_with(|character: char| character.is_ascii_digit())
        && is_digits(first)
        && is_digits(fraction)
        && others.split(':').all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

/// The part of a text that is still to be read.
struct Fields<'a>(&'a str);

impl Fields<'_> {
    fn timestamp(&mut self) -> Option<()> {
        let year = self.number(4..=4, 0..=9999)?;
        let month = self.after(&['-'])?.number(1..=2, 1..=12)?;
        self.after(&['-'])?.number(1..=2, 1..=days_in(year, month))?;
        if self.after(&['T', 't']).is_some() {
            self.time_of_day()?;
            self.zone()?;
        } else if self.after(&[' ']).is_some() {
            self.0 = self.0.trim_start_matches(' ');
            self.time_of_day()?;
        }
        self.0.is_empty().then_some(())
    }

    fn time_of_day(&mut self) -> Option<()> {
        self.number(1..=2, 0..=23)?;
        self.after(&[':'])?.number(1..=2, 0..=59)?;
        self.after(&[':'])?.number(1..=2, 0..=59)?;
        if self.after(&['.', ',']).is_some() && self.digits().is_empty() { None } else { Some(()) }
    }

    fn zone(&mut self) -> Option<()> {
        if self.after(&['Z']).is_none() {
            self.after(&['+', '-'])?.number(2..=2, 0..=24)?;
            self.after(&[':'])?.number(2..=2, 0..=60)?;
        }
        Some(())
    }

    fn after(&mut self, separators: &[char]) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(separators)?;
        Some(self)
    }

    fn digits(&mut self) -> &str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    fn number(&mut self, widths: RangeInclusive<usize>, range: RangeInclusive<u32>) -> Option<u32> {
        let digits = self.digits();
        digits.parse().ok().filter(|number| widths.contains(&digits.len()) && range.contains(number))
    }
}

fn days_in(year: u32, month: u32) -> u32 {
    match month {
        2 if year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
