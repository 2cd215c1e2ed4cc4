//! Writes a time in a layout.

use super::Time;
use super::calendar::{MONTHS, Reading, WEEKDAYS};
use super::layout::{Element, Padding, Part, elements};

impl Time {
    pub(in crate::functions) fn format(&self, layout: &[u8]) -> Vec<u8> {
        let reading = self.reading();
        let (offset, zone_name) = self.zone.at(self.seconds);
        let name = |name: &str, short| name[..if short { 3 } else { name.len() }].to_owned();
        let mut output = Vec::new();
        for element in elements(layout) {
            let text = match element {
                Element::Literal(byte) => {
                    output.push(byte);
                    continue;
                }
                Element::Number(part, padding) => number(&reading, part, padding),
                Element::MonthName { short } => name(MONTHS[reading.month as usize - 1], short),
                Element::WeekdayName { short } => name(WEEKDAYS[reading.weekday as usize], short),
                Element::HalfOfDay(words) => words[usize::from(reading.hour >= 12)].to_owned(),
                Element::ZoneName if zone_name.is_empty() => zone_offset(offset, false, 2),
                Element::ZoneName => zone_name.to_string(),
                Element::Offset { z_for_utc: true, .. } if offset == 0 => "Z".to_owned(),
                Element::Offset { colons, parts, .. } => zone_offset(offset, colons, parts),
                Element::Fraction { separator, digits, trimmed } => {
                    fraction(self.nanoseconds, separator, digits, trimmed)
                }
            };
            output.extend_from_slice(text.as_bytes());
        }
        output
    }
}

fn number(reading: &Reading, part: Part, padding: Padding) -> String {
    let number = match part {
        Part::Year => reading.year,
        Part::ShortYear => reading.year.abs() % 100,
        Part::Month => reading.month,
        Part::Day => reading.day,
        Part::YearDay => reading.year_day,
        Part::Hour => reading.hour,
        Part::Hour12 => (reading.hour + 11) % 12 + 1,
        Part::Minute => reading.minute,
        Part::Second => reading.second,
    };
    let width = part.width() + usize::from(number < 0);
    match padding {
        Padding::None => number.to_string(),
        Padding::Zeros => format!("{number:0width$}"),
        Padding::Spaces => format!("{number:width$}"),
    }
}

fn zone_offset(seconds: i64, colons: bool, parts: usize) -> String {
    let length = seconds.abs();
    let numbers = [length / 3600, length / 60 % 60, length % 60].map(|number| format!("{number:02}"));
    format!("{}{}", if seconds <= -60 { '-' } else { '+' }, numbers[..parts].join(if colons { ":" } else { "" }))
}

fn fraction(nanoseconds: i64, separator: u8, digits: usize, trimmed: bool) -> String {
    let all = format!("{nanoseconds:09}");
    let shown = &all[..digits.min(all.len())];
    let shown = if trimmed { shown.trim_end_matches('0') } else { shown };
    if shown.is_empty() { String::new() } else { format!("{}{shown}", char::from(separator)) }
}
