//! Go's `time.Time`: an instant, and the zone in which it is shown.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use keelson_gotemplate::{Marshalled, Method, Object, Parameter, Str, Type, Value};

use super::calendar::{self, Reading};
use super::duration::SECOND;

const TYPE_NAME: &str = "time.Time";

#[derive(Clone)]
pub(in crate::functions) enum Zone {
    Named(TimeZone),
    /// Seconds east of UTC, and a name that may be empty.
    Fixed(i64, Str),
}

impl Zone {
    pub(in crate::functions) const UTC: Self = Self::Named(TimeZone::UTC);

    /// The offset and the abbreviation at an instant.
    pub(super) fn at(&self, seconds: i64) -> (i64, Str) {
        match self {
            Self::Fixed(offset, name) => (*offset, name.clone()),
            Self::Named(zone) => {
                let nearest = if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
                let info = zone.to_offset_info(Timestamp::from_second(seconds).unwrap_or(nearest));
                (info.offset().seconds().into(), info.abbreviation().into())
            }
        }
    }
}

#[derive(Clone)]
pub(in crate::functions) struct Time {
    pub(super) seconds: i64,
    pub(super) nanoseconds: i64,
    pub(super) zone: Zone,
}

impl Time {
    pub(in crate::functions) const RFC_3339: &[u8] = b"2006-01-02T15:04:05.999999999Z07:00";

    pub(in crate::functions) fn new(seconds: i64, zone: Zone) -> Self {
        Self { seconds, nanoseconds: 0, zone }
    }

    pub(super) fn zero() -> Self {
        Self::new(calendar::start_of(1, 1, 1), Zone::UTC)
    }

    /// The time at which the clocks of `zone` show `seconds` since the start of 1970.
    pub(super) fn from_wall_clock(seconds: i64, zone: Zone) -> Self {
        let guess = seconds.wrapping_sub(zone.at(seconds).0);
        Self::new(seconds.wrapping_sub(zone.at(guess).0), zone)
    }

    /// Reads `text` in one of Go's layouts. It is in `zone` unless it says otherwise.
    pub(in crate::functions) fn parse(layout: &[u8], text: &[u8], zone: Zone) -> Option<Self> {
        super::parse::parse(layout, text, zone)
    }

    /// The name of the zone, if it is a fixed one.
    pub(in crate::functions) fn fixed_zone_name(&self) -> Option<&Str> {
        if let Zone::Fixed(_, name) = &self.zone { Some(name) } else { None }
    }

    pub(super) fn reading(&self) -> Reading {
        Reading::at(self.seconds.wrapping_add(self.zone.at(self.seconds).0))
    }

    pub(super) fn add(&self, nanoseconds: i64) -> Self {
        let fraction = self.nanoseconds + nanoseconds % SECOND;
        Self {
            seconds: self.seconds.wrapping_add(nanoseconds / SECOND + fraction.div_euclid(SECOND)),
            nanoseconds: fraction.rem_euclid(SECOND),
            zone: self.zone.clone(),
        }
    }

    pub(super) fn unix_nanoseconds(&self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.nanoseconds)
    }

    /// The nanoseconds from `earlier` to this, or as many as fit.
    pub(super) fn since(&self, earlier: &Self) -> i64 {
        (self.unix_nanoseconds() - earlier.unix_nanoseconds()).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

impl Object for Time {
    fn type_name(&self) -> &'static str {
        TYPE_NAME
    }

    fn methods(&self) -> &'static [Method] {
        super::methods::TIME
    }

    fn string(&self) -> Option<Str> {
        Some(self.format(b"2006-01-02 15:04:05.999999999 -0700 MST").into())
    }

    fn marshal(&self) -> Marshalled {
        Marshalled::Value(self.format(Self::RFC_3339).into())
    }
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        Self::object(time)
    }
}

impl Parameter for Time {
    const TYPE: Type = Type::Object(TYPE_NAME);

    fn take(arguments: &mut impl Iterator<Item = Value>) -> Option<Self> {
        arguments.next()?.downcast().cloned()
    }
}
