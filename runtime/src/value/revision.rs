//! The value of a `revision` field.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, ErrorKind, Result};
use crate::text_form;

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
    Token([u8; 16]),
}

impl Revision {
    pub(crate) const LEGACY: Self = Self(State::Legacy);

    pub(crate) fn random() -> Result<Self> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| {
            Error::new(
                ErrorKind::Config,
                format!("the system gave no random bytes for a revision: {error}"),
            )
        })?;
        Ok(Self::from_token(token))
    }

    pub(crate) fn from_token(token: [u8; 16]) -> Self {
        Self(State::Token(token))
    }

    pub(crate) fn token(&self) -> Option<&[u8]> {
        match &self.0 {
            State::Token(token) => Some(token),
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
            State::Token(token) => text_form::encode(token, f),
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
                .and_then(|token| token.try_into().ok())
                .map(Self::from_token)
                .ok_or_else(|| text_form::refuse("revision")),
        }
    }
}

text_form::serde_as_text!(Revision);
