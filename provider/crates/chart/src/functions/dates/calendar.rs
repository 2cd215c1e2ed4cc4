//! The Gregorian calendar, for any year: Go's times go far beyond those of date libraries.

use jiff::civil;

/// The calendar, weekdays included, repeats after this many years and days.
const CYCLE_YEARS: i64 = 400;
const CYCLE_DAYS: i64 = 146_097;
const EPOCH: civil::Date = civil::date(1970, 1, 1);

pub(super) const DAY: i64 = 86_400;
pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What a calendar and a clock show. Months and days count from 1, and weekdays from Sunday, which is 0.
pub(super) struct Reading {
    pub(super) year: i64,
    pub(super) month: i64,
    pub(super) day: i64,
    pub(super) year_day: i64,
    pub(super) weekday: i64,
    pub(super) hour: i64,
    pub(super) minute: i64,
    pub(super) second: i64,
}

impl Reading {
    /// The reading this many seconds after the start of 1970.
    pub(super) fn at(seconds: i64) -> Self {
        let (days, of_day) = (seconds.div_euclid(DAY), seconds.rem_euclid(DAY));
        let date = EPOCH.saturating_add(jiff::SignedDuration::from_secs(days.rem_euclid(CYCLE_DAYS) * DAY));
        Self {
            year: i64::from(date.year()) + days.div_euclid(CYCLE_DAYS) * CYCLE_YEARS,
            month: date.month().into(),
            day: date.day().into(),
            year_day: date.day_of_year().into(),
            weekday: date.weekday().to_sunday_zero_offset().into(),
            hour: of_day / 3600,
            minute: of_day / 60 % 60,
            second: of_day % 60,
        }
    }
}

/// The seconds from the start of 1970 to the start of a date. A month or a day out of range carries over.
pub(super) fn start_of(year: i64, month: i64, day: i64) -> i64 {
    let months = month.wrapping_sub(1);
    let year = year.wrapping_add(months.div_euclid(12));
    let first = civil::date(year.rem_euclid(CYCLE_YEARS) as i16, months.rem_euclid(12) as i8 + 1, 1);
    let days = year.div_euclid(CYCLE_YEARS).wrapping_mul(CYCLE_DAYS).wrapping_add(day).wrapping_sub(1);
    days.wrapping_mul(DAY).wrapping_add(first.duration_since(EPOCH).as_secs())
}
