//! Why one attempt failed.

use std::fmt::Display;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use prost::Message;
use tonic::{Code, Status};

use crate::wire::{Malformed, rpc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The server answered with an error status.
    Answered,
    /// The stream was reset, or its connection lost.
    Broken,
    /// No connection could be made by the deadline, or soon to a server that was never reached.
    Unreachable {
        ever_reached: bool,
    },
    /// The TLS handshake was refused, by either side.
    Tls,
    Credentials {
        transient: bool,
    },
    /// Our own timer ran out.
    Timeout,
    /// It was not sent, because it would not have finished in time.
    Overloaded,
    Malformed,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub status: Status,
    /// Whether the server may have acted on the request.
    pub delivered: bool,
    /// The delay from a `RetryInfo` detail.
    pub retry_after: Option<Duration>,
}

/// What a failure says about trying again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// There is too much work. Slow down, and try again.
    Overload,
    /// The same request may well succeed later.
    Transient,
    /// The request was refused for what it holds, which may be one row of many.
    BadRequest,
    /// Other requests would fail in the same way.
    Fatal,
}

impl Failure {
    pub fn class(&self) -> Class {
        match self.cause {
            Cause::Broken | Cause::Timeout | Cause::Unreachable { ever_reached: true } => {
                Class::Transient
            }
            Cause::Unreachable { ever_reached: false } => Class::Fatal,
            Cause::Overloaded => Class::Overload,
            Cause::Credentials { transient: true } => Class::Transient,
            Cause::Credentials { .. } | Cause::Tls | Cause::Malformed => Class::Fatal,
            Cause::Answered => match self.status.code() {
                Code::ResourceExhausted => Class::Overload,
                Code::Unavailable | Code::DeadlineExceeded | Code::Aborted | Code::Cancelled => {
                    Class::Transient
                }
                Code::Internal if self.says("authentication backend") => Class::Transient,
                _ if self.retry_after.is_some() => Class::Transient,
                Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => {
                    Class::BadRequest
                }
                _ => Class::Fatal,
            },
        }
    }

    /// The key of the row that was too large to read, if that is why this failed.
    pub fn oversized_row(&self) -> Option<Vec<u8>> {
        let status = rpc::Status::decode(self.status.details()).ok()?;
        let info: rpc::ErrorInfo = detail(&status, "/google.rpc.ErrorInfo")?;
        let key = info
            .metadata
            .get("rowKeyBase64Encoded")
            .filter(|_| info.reason == "LargeRowReadError")?;
        STANDARD_PAD_INDIFFERENT.decode(key).ok()
    }

    /// Whether the message holds these lower-case words, in any case.
    pub fn says(&self, words: &str) -> bool {
        self.status.message().to_ascii_lowercase().contains(words)
    }

    /// A failure before the request left this process.
    pub fn local(cause: Cause, message: impl Display) -> Self {
        let code = match cause {
            Cause::Credentials { .. } => Code::Unauthenticated,
            Cause::Timeout => Code::DeadlineExceeded,
            Cause::Malformed => Code::Internal,
            Cause::Overloaded => Code::ResourceExhausted,
            _ => Code::Unavailable,
        };
        Self {
            cause,
            status: Status::new(code, message.to_string()),
            delivered: false,
            retry_after: None,
        }
    }

    pub fn not_ready() -> Self {
        Self::local(Cause::Timeout, "no connection or token was ready by the deadline")
    }

    pub fn overloaded() -> Self {
        let message = "the request was not sent, since those ahead of it left it no time to finish";
        Self::local(Cause::Overloaded, message)
    }

    /// A failure after the request left.
    pub fn in_flight(cause: Cause, message: impl Display) -> Self {
        Self { delivered: true, ..Self::local(cause, message) }
    }
}

impl From<Malformed> for Failure {
    fn from(malformed: Malformed) -> Self {
        Self::in_flight(Cause::Malformed, malformed.0)
    }
}

impl From<h2::Error> for Failure {
    fn from(error: h2::Error) -> Self {
        // HTTP/2 promises that a refused stream, or one past a GOAWAY's last, was not processed.
        let untouched = error.is_remote()
            && match error.reason() {
                Some(h2::Reason::REFUSED_STREAM) => error.is_reset(),
                Some(h2::Reason::NO_ERROR) => error.is_go_away(),
                _ => false,
            };
        Self { delivered: !untouched, ..Self::local(Cause::Broken, error) }
    }
}

impl From<rpc::Status> for Failure {
    fn from(status: rpc::Status) -> Self {
        let retry_after = detail::<rpc::RetryInfo>(&status, "/google.rpc.RetryInfo")
            .and_then(|info| info.retry_delay?.try_into().ok());
        let code = Code::from_i32(status.code);
        // A proxy reports a reset of its own onward stream this way.
        let reset = code == Code::Internal
            && status.message.to_ascii_lowercase().replace('_', " ").contains("rst stream");
        let details = status.encode_to_vec().into();
        Self {
            cause: if reset { Cause::Broken } else { Cause::Answered },
            status: Status::with_details(code, status.message, details),
            delivered: true,
            retry_after,
        }
    }
}

fn detail<M: Message + Default>(status: &rpc::Status, type_name: &str) -> Option<M> {
    let detail = status.details.iter().find(|detail| detail.type_url.ends_with(type_name))?;
    M::decode(detail.value.as_slice()).ok()
}

/// An error and its sources. A JSON parser's is left out, since it may quote a secret.
pub(super) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    const LONGEST: usize = 1000;
    let sources = std::iter::successors(Some(error), |error| error.source());
    let mut text = String::new();
    for cause in sources.take_while(|cause| !cause.is::<serde_json::Error>()) {
        let cause = cause.to_string();
        // Some errors repeat their source.
        if !text.contains(&cause) {
            text += if text.is_empty() { "" } else { ": " };
            text += &cause;
        }
    }
    text.truncate(text.floor_char_boundary(LONGEST));
    text
}
