//! The value of a `revision` field.

use std::fmt;
use std::str::FromStr;

use crate::encoded::text_form;
use crate::{Error, ErrorKind, Result};

/// Which stored state an entity was loaded from, so that
/// [`save_checked`](crate::BigtableEntity::save_checked) can tell whether it has changed since.
///
/// The default is for a new entity, and expects none to be stored. Its text, from `Display` or
/// serde, is safe in a URL or an `ETag`, and `FromStr` reads it back.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Revision(State);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum State {
    #[default]
    New,
    Legacy,
    /// Random and not a count, so that a row deleted and made again never repeats one.
    Random([u8; 16]),
}

impl Revision {
    pub(crate) const LEGACY: Self = Self(State::Legacy);

    pub(crate) fn random() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| {
            Error::new(
                ErrorKind::Config,
                format!("the system gave no random bytes for a revision: {error}"),
            )
        })?;
        Ok(Self::from_stored(bytes))
    }

    pub(crate) fn from_stored(bytes: [u8; 16]) -> Self {
        Self(State::Random(bytes))
    }

    pub(crate) fn stored(&self) -> Option<&[u8]> {
        match &self.0 {
            State::Random(bytes) => Some(bytes),
            State::New | State::Legacy => None,
        }
    }

    /// Whether the entity has not been stored yet.
    #[must_use]
    pub fn is_new(&self) -> bool {
        self.0 == State::New
    }

    /// Whether the entity was loaded from a row that was stored before it had a revision field.
    #[must_use]
    pub fn is_legacy(&self) -> bool {
        self.0 == State::Legacy
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            State::New => f.write_str("new"),
            State::Legacy => f.write_str("legacy"),
            State::Random(bytes) => text_form::encode(bytes, f),
        }
    }
}

impl fmt::Debug for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Revision({self})")
    }
}

impl FromStr for Revision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim() {
            "new" => Ok(Self::default()),
            "legacy" => Ok(Self::LEGACY),
            text => text_form::decode(text)
                .and_then(|bytes| bytes.try_into().ok())
                .map(Self::from_stored)
                .ok_or_else(|| text_form::refuse("revision")),
        }
    }
}

text_form::serde_as_text!(Revision);
