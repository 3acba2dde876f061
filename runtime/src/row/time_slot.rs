//! The fields that are a timestamp and not a column: `written_at`, `event_time` and `expires_at`.

use crate::schema::{DatingField, TimeRole};
use crate::time::{self, Time, Timestamp};
use crate::{Error, Result};

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a time, so it cannot be a cell's timestamp",
    label = "not an instant",
    note = "use `SystemTime`, `jiff::Timestamp`, `chrono::DateTime<Utc>` or `time::OffsetDateTime`; the last three need the feature of `bigtable-entity` that is named after their crate"
)]
pub trait TimeField: Sized {
    const IS_OPTIONAL: bool;

    /// `None` for `None`, and `Some(None)` for a time that does not fit.
    fn to_micros(&self) -> Option<Option<i64>>;
    fn from_micros(micros: Option<i64>) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Time> TimeField for T {
    const IS_OPTIONAL: bool = false;

    fn to_micros(&self) -> Option<Option<i64>> {
        Some(time::to_micros(*self))
    }

    fn from_micros(micros: Option<i64>) -> Option<Self> {
        time::from_micros(micros?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Time> TimeField for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn to_micros(&self) -> Option<Option<i64>> {
        self.map(time::to_micros)
    }

    fn from_micros(micros: Option<i64>) -> Option<Self> {
        micros.map_or(Some(None), |micros| time::from_micros(micros).map(Some))
    }
}

pub struct TimeSlot<T> {
    pub(super) role: TimeRole,
    pub(super) field: &'static str,
    pub(super) is_optional: bool,
    pub(super) to_micros: fn(&T) -> Option<Option<i64>>,
    pub(super) from_micros: fn(Option<i64>) -> Option<T>,
}

pub const fn time_slot<T: TimeField>(role: TimeRole, field: &'static str) -> TimeSlot<T> {
    let (to_micros, from_micros) = (T::to_micros, T::from_micros);
    TimeSlot { role, field, is_optional: T::IS_OPTIONAL, to_micros, from_micros }
}

impl<T> TimeSlot<T> {
    pub const fn dating(&self, family: Option<&'static str>) -> DatingField {
        DatingField { role: self.role, is_optional: self.is_optional, family }
    }
}

/// The timestamp that stores a deadline, from [`TimeField::to_micros`].
pub(crate) fn deadline(micros: Option<Option<i64>>, is_optional: bool) -> Result<Timestamp> {
    let Some(micros) = micros else { return Ok(Timestamp::NEVER) };
    // A time before any timestamp is as long gone as the earliest one.
    let deadline =
        micros.map(|micros| Timestamp::from_micros(micros).unwrap_or(Timestamp::EARLIEST));
    deadline.filter(|&deadline| !is_optional || deadline < Timestamp::NEVER).ok_or_else(|| {
        Error::invalid(
            "`expires_at` must be a time before the year 9999, whose start stands for `None`",
        )
    })
}
