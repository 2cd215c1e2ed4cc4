//! Go's layouts, which show how `Mon Jan 2 15:04:05 MST 2006` would be written.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Year,
    ShortYear,
    Month,
    Day,
    YearDay,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Padding {
    None,
    Zeros,
    Spaces,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    Literal(u8),
    Number(Part, Padding),
    MonthName {
        short: bool,
    },
    WeekdayName {
        short: bool,
    },
    /// The words for morning and afternoon.
    HalfOfDay(&'static [&'static str; 2]),
    ZoneName,
    /// `parts` counts hours, minutes and seconds.
    Offset {
        z_for_utc: bool,
        colons: bool,
        parts: usize,
    },
    Fraction {
        separator: u8,
        digits: usize,
        trimmed: bool,
    },
}

impl Part {
    pub(super) fn width(self) -> usize {
        match self {
            Self::Year => 4,
            Self::YearDay => 3,
            _ => 2,
        }
    }
}

/// Where one spelling starts with another, the longer comes first.
const NUMBERS: [(&str, Part, Padding); 16] = [
    ("2006", Part::Year, Padding::Zeros),
    ("06", Part::ShortYear, Padding::Zeros),
    ("15", Part::Hour, Padding::Zeros),
    ("01", Part::Month, Padding::Zeros),
    ("1", Part::Month, Padding::None),
    ("02", Part::Day, Padding::Zeros),
    ("_2", Part::Day, Padding::Spaces),
    ("2", Part::Day, Padding::None),
    ("002", Part::YearDay, Padding::Zeros),
    ("__2", Part::YearDay, Padding::Spaces),
    ("03", Part::Hour12, Padding::Zeros),
    ("3", Part::Hour12, Padding::None),
    ("04", Part::Minute, Padding::Zeros),
    ("4", Part::Minute, Padding::None),
    ("05", Part::Second, Padding::Zeros),
    ("5", Part::Second, Padding::None),
];

const WORDS: [(&str, Element); 7] = [
    ("January", Element::MonthName { short: false }),
    ("Jan", Element::MonthName { short: true }),
    ("Monday", Element::WeekdayName { short: false }),
    ("Mon", Element::WeekdayName { short: true }),
    ("MST", Element::ZoneName),
    ("PM", Element::HalfOfDay(&["AM", "PM"])),
    ("pm", Element::HalfOfDay(&["am", "pm"])),
];

pub(super) fn elements(mut layout: &[u8]) -> impl Iterator<Item = Element> + Clone {
    std::iter::from_fn(move || {
        let literal = (Element::Literal(*layout.first()?), 1);
        let (element, length) = number(layout)
            .or_else(|| word(layout))
            .or_else(|| offset(layout))
            .or_else(|| fraction(layout))
            .unwrap_or(literal);
        layout = &layout[length..];
        Some(element)
    })
}

fn number(layout: &[u8]) -> Option<(Element, usize)> {
    let (spelling, part, padding) = NUMBERS.iter().find(|(spelling, ..)| layout.starts_with(spelling.as_bytes()))?;
    (!layout.starts_with(b"_2006")).then_some((Element::Number(*part, *padding), spelling.len()))
}

fn word(layout: &[u8]) -> Option<(Element, usize)> {
    let (spelling, element) = WORDS.iter().find(|(spelling, _)| layout.starts_with(spelling.as_bytes()))?;
    let is_another_word = matches!(*spelling, "Jan" | "Mon") && layout.get(3).is_some_and(u8::is_ascii_lowercase);
    (!is_another_word).then_some((*element, spelling.len()))
}

fn offset(layout: &[u8]) -> Option<(Element, usize)> {
    let [sign @ (b'-' | b'Z'), rest @ ..] = layout else { return None };
    let spellings = [("070000", 3), ("07:00:00", 3), ("0700", 2), ("07:00", 2), ("07", 1)];
    let (spelling, parts) = spellings.into_iter().find(|(spelling, _)| rest.starts_with(spelling.as_bytes()))?;
    Some((Element::Offset { z_for_utc: *sign == b'Z', colons: spelling.contains(':'), parts }, spelling.len() + 1))
}

fn fraction(layout: &[u8]) -> Option<(Element, usize)> {
    let [separator @ (b'.' | b','), digit @ (b'0' | b'9'), ..] = *layout else { return None };
    let digits = layout[1..].iter().take_while(|&&byte| byte == digit).count();
    let element = Element::Fraction { separator, digits, trimmed: digit == b'9' };
    (!layout.get(digits + 1).is_some_and(u8::is_ascii_digit)).then_some((element, digits + 1))
}
