//! Reads a call's outcome from its headers or trailers.
//!
//! `tonic::Status::from_header_map` is no use here: it panics on details that are not base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use http::{HeaderMap, HeaderName, StatusCode};
use percent_encoding::percent_decode;
use tonic::Code;

use super::Failure;
use crate::wire::{self, rpc};

const STATUS: HeaderName = HeaderName::from_static("grpc-status");
const DETAILS: HeaderName = HeaderName::from_static("grpc-status-details-bin");

/// The outcome, if these headers state one.
pub fn outcome(headers: &HeaderMap) -> Option<Result<(), Failure>> {
    let code = Code::from_bytes(headers.get(STATUS)?.as_bytes());
    if code == Code::Ok {
        return Some(Ok(()));
    }
    let message = headers.get("grpc-message").map_or(&[][..], |text| text.as_bytes());
    let message = percent_decode(message).decode_utf8_lossy().into_owned();
    let details = details(headers).map(|status| status.details).unwrap_or_default();
    Some(Err(rpc::Status { code: code.into(), message, details }.into()))
}

fn details(headers: &HeaderMap) -> Option<rpc::Status> {
    wire::decode(&STANDARD_PAD_INDIFFERENT.decode(headers.get(DETAILS)?).ok()?).ok()
}

/// Makes headers safe to hand to tonic.
#[cfg(feature = "unstable-raw")]
pub fn drop_unreadable_details(headers: &mut HeaderMap) {
    if details(headers).is_none() {
        headers.remove(DETAILS);
    }
}

/// gRPC's reading of an HTTP error, such as a proxy sends.
pub fn from_http(status: StatusCode) -> Failure {
    let code = match status.as_u16() {
        400 => Code::Internal,
        401 => Code::Unauthenticated,
        403 => Code::PermissionDenied,
        404 => Code::Unimplemented,
        429 | 502..=504 => Code::Unavailable,
        _ => Code::Unknown,
    };
    let message = format!("the server answered with HTTP {status}, not gRPC");
    rpc::Status { code: code.into(), message, details: Vec::new() }.into()
}
