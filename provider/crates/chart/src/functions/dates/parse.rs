//! Reads a time in a layout.

use keelson_gotemplate::Str;

use super::calendar::{self, DAY, MONTHS, Reading, WEEKDAYS};
use super::layout::{Element, Padding, Part, elements};
use super::{Time, Zone};

pub(super) fn parse(layout: &[u8], text: &[u8], local: Zone) -> Option<Time> {
    let mut parser = Parser { text, ..Parser::default() };
    let mut elements = elements(layout);
    while let Some(element) = elements.next() {
        parser.element(element)?;
        // Seconds may have a fraction even if the layout does not show one.
        if matches!(element, Element::Number(Part::Second, _)) {
            let next = elements.clone().find(|element| !matches!(element, Element::Literal(_)));
            if !matches!(next, Some(Element::Fraction { .. })) {
                parser.optional_fraction()?;
            }
        }
        parser.after_space = element == Element::Literal(b' ');
    }
    parser.text.is_empty().then(|| parser.finish(local))?
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a [u8],
    after_space: bool,
    year: i64,
    month: Option<i64>,
    day: Option<i64>,
    year_day: Option<i64>,
    hour: i64,
    minute: i64,
    second: i64,
    nanoseconds: i64,
    is_afternoon: Option<bool>,
    is_utc: bool,
    offset: Option<i64>,
    zone_name: &'a [u8],
}

impl<'a> Parser<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.text.split_off(..length)
    }

    fn accept(&mut self, prefix: &str) -> bool {
        self.text.strip_prefix(prefix.as_bytes()).map(|rest| self.text = rest).is_some()
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let length = leading_digits(&self.text[..most.min(self.text.len())]);
        let digits = self.take(length).filter(|_| length >= least)?;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
    }

    fn element(&mut self, element: Element) -> Option<()> {
        match element {
            // Any run of spaces matches any other, and the end of the text.
            Element::Literal(b' ') if self.after_space || self.text.is_empty() => {}
            Element::Literal(byte) => {
                self.take(1).filter(|taken| *taken == [byte])?;
                while byte == b' ' && self.accept(" ") {}
            }
            Element::Number(part, padding) => self.number(part, padding)?,
            Element::MonthName { short } => self.month = Some(self.name(&MONTHS, short)? as i64 + 1),
            Element::WeekdayName { short } => drop(self.name(&WEEKDAYS, short)?),
            Element::HalfOfDay(words) => {
                self.is_afternoon = Some(words.iter().position(|word| self.accept(word))? == 1)
            }
            Element::ZoneName if self.accept("UTC") => self.is_utc = true,
            Element::ZoneName => self.zone_name = self.take(zone_name_length(self.text)?)?,
            Element::Offset { z_for_utc: true, .. } if self.accept("Z") => self.is_utc = true,
            Element::Offset { colons, parts, .. } => self.offset = Some(self.zone_offset(colons, parts)?),
            Element::Fraction { trimmed: true, .. } => self.optional_fraction()?,
            Element::Fraction { digits, .. } => self.fraction(digits)?,
        }
        Some(())
    }

    fn number(&mut self, part: Part, padding: Padding) -> Option<()> {
        for _ in (1..part.width()).filter(|_| padding == Padding::Spaces) {
            self.accept(" ");
        }
        let is_fixed = padding == Padding::Zeros && part != Part::Hour;
        let number = self.digits(if is_fixed { part.width() } else { 1 }, part.width())?;
        let within = |range: std::ops::RangeInclusive<i64>| range.contains(&number).then_some(number);
        match part {
            Part::Year => self.year = number,
            Part::ShortYear => self.year = number + if number >= 69 { 1900 } else { 2000 },
            Part::Month => self.month = Some(within(1..=12)?),
            Part::Day => self.day = Some(number),
            Part::YearDay => self.year_day = Some(number),
            Part::Hour => self.hour = within(0..=23)?,
            Part::Hour12 => self.hour = within(0..=12)?,
            Part::Minute => self.minute = within(0..=59)?,
            Part::Second => self.second = within(0..=59)?,
        }
        Some(())
    }

    fn name(&mut self, names: &[&str], short: bool) -> Option<usize> {
        names.iter().position(|name| {
            let name = &name.as_bytes()[..if short { 3 } else { name.len() }];
            self.text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                && self.take(name.len()).is_some()
        })
    }

    fn zone_offset(&mut self, colons: bool, parts: usize) -> Option<i64> {
        let sign = if self.accept("-") { -1 } else { self.accept("+").then_some(1)? };
        let mut offset = 0;
        for (unit, most) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(parts) {
            if colons && unit < 3600 && !self.accept(":") {
                return None;
            }
            offset += unit * self.digits(2, 2).filter(|&number| number <= most)?;
        }
        Some(sign * offset)
    }

    fn optional_fraction(&mut self) -> Option<()> {
        match self.text {
            [b'.' | b',', rest @ ..] if leading_digits(rest) > 0 => self.fraction(leading_digits(rest)),
            _ => Some(()),
        }
    }

    fn fraction(&mut self, digits: usize) -> Option<()> {
        self.take(1).filter(|separator| matches!(separator, [b'.' | b',']))?;
        let significant = digits.min(9);
        self.nanoseconds = self.digits(significant, significant)? * 10i64.pow(9 - significant as u32);
        self.take(digits - significant).map(drop)
    }

    /// The start of the day, if there is such a day and the ways of naming it agree.
    fn midnight(&self) -> Option<i64> {
        let midnight = match self.year_day {
            Some(year_day) => calendar::start_of(self.year, 1, year_day),
            None => calendar::start_of(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)),
        };
        let Reading { year, month, day, .. } = Reading::at(midnight);
        (year == self.year && self.month.unwrap_or(month) == month && self.day.unwrap_or(day) == day)
            .then_some(midnight)
    }

    fn finish(&self, local: Zone) -> Option<Time> {
        let hour = match self.is_afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let wall_clock = self.midnight()? + hour * 3600 + self.minute * 60 + self.second;
        Some(self.in_zone(wall_clock, local).add(self.nanoseconds))
    }

    /// The time is in the local zone if what it says of its zone fits that one.
    fn in_zone(&self, wall_clock: i64, local: Zone) -> Time {
        let name = Str::from(self.zone_name);
        match self.offset {
            _ if self.is_utc => Time::new(wall_clock, Zone::UTC),
            Some(offset) => {
                let (local_offset, local_name) = local.at(wall_clock - offset);
                let fits = local_offset == offset && (name.is_empty() || name == local_name);
                Time::new(wall_clock - offset, if fits { local } else { Zone::Fixed(offset, name) })
            }
            None if name.is_empty() => Time::from_wall_clock(wall_clock, local),
            None => {
                let mut seasons = [0, 182 * DAY].into_iter().map(|later| local.at(wall_clock + later));
                if let Some((offset, _)) = seasons.find(|(_, local_name)| *local_name == name) {
                    return Time::new(wall_clock - offset, local);
                }
                let hours =
                    name.to_str_lossy().strip_prefix("GMT").and_then(|hours| hours.parse().ok()).unwrap_or(0i64);
                Time::new(wall_clock, Zone::Fixed(hours * 3600, name))
            }
        }
    }
}

fn leading_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// Go takes for an abbreviation whatever looks like one.
fn zone_name_length(text: &[u8]) -> Option<usize> {
    let signed_hours = |text: &[u8]| {
        let [b'+' | b'-', rest @ ..] = text else { return None };
        let digits = &rest[..leading_digits(rest)];
        keelson_gotemplate::strconv::parse_integer(digits, 10)
            .is_ok_and(|hours| hours <= 23)
            .then_some(digits.len() + 1)
    };
    match (text, text.iter().take_while(|byte| byte.is_ascii_uppercase()).count()) {
        ([] | [_] | [_, _], _) => None,
        ([b'C', b'h', b'S', b'T', ..] | [b'M', b'e', b'S', b'T', ..], _) => Some(4),
        ([b'G', b'M', b'T', rest @ ..], _) => Some(3 + signed_hours(rest).unwrap_or(0)),
        (_, 3) => Some(3),
        (_, length @ (4 | 5)) if text[length - 1] == b'T' || &text[..length] == b"WITA" => Some(length),
        _ => signed_hours(text),
    }
}
