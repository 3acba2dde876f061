//! The headers that Bigtable expects on every call.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use http::header::{CONTENT_TYPE, TE, USER_AGENT};
use http::{HeaderMap, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use prost::Message;

use crate::wire::data::FeatureFlags;

const AGENT: &str = concat!("bigtable-entity/", env!("CARGO_PKG_VERSION"));
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Far more than Bigtable sends. A `HeaderMap` panics when it is full.
const MOST_COOKIES: usize = 64;

pub fn common() -> HeaderMap {
    let features = FeatureFlags {
        reverse_scans: true,
        last_scanned_row_responses: true,
        routing_cookie: true,
        retry_info: true,
        ..FeatureFlags::default()
    };
    // With room for the timeout and the token, so that no call has to grow its copy.
    let mut headers = HeaderMap::with_capacity(9);
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    headers.insert(TE, HeaderValue::from_static("trailers"));
    headers.insert(USER_AGENT, HeaderValue::from_static(AGENT));
    headers.insert("bigtable-features", encoded(URL_SAFE.encode(features.encode_to_vec())));
    headers
}

/// The common headers, and the parameters that Google routes a request by.
pub fn routed(parameters: &[(&str, &str)]) -> HeaderMap {
    let pairs = parameters
        .iter()
        .map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, RESERVED)));
    let mut headers = common();
    headers.insert("x-goog-request-params", encoded(pairs.collect::<Vec<_>>().join("&")));
    headers
}

fn encoded(text: String) -> HeaderValue {
    HeaderValue::try_from(text).expect("base64 and percent-encoding give visible ASCII")
}

/// Keeps the routing cookies among `received`, for an operation's later attempts.
pub fn keep_cookies(cookies: &mut HeaderMap, received: &HeaderMap) {
    for (name, value) in received {
        let has_room = cookies.len() < MOST_COOKIES || cookies.contains_key(name);
        if has_room && name.as_str().starts_with("x-goog-cbt-cookie") {
            cookies.insert(name, value.clone());
        }
    }
}
