//! gRPC over `h2`: connections, TLS and tokens. It makes single attempts and never retries.
//!
//! The rest of the crate sees only [`Channel`], [`Call`] and [`Failure`], so another transport
//! could take this one's place.

mod call;
mod connection;
mod endpoint;
mod failure;
mod pool;
#[cfg(feature = "unstable-raw")]
mod raw;
mod socket;
mod status;

use std::sync::Arc;

use bytes::Bytes;
use google_cloud_auth::credentials::{CacheableResource, Credentials};
use http::uri::PathAndQuery;
use http::{Extensions, HeaderMap, HeaderName, HeaderValue};
use tokio::time::Instant;

pub(crate) use call::Call;
pub(crate) use endpoint::{Address, Endpoint, Security, tls_config};
pub(crate) use failure::{Cause, Class, Failure};
use pool::Pool;
#[cfg(feature = "unstable-raw")]
pub use raw::RawChannel;

const GRPC_TIMEOUT: HeaderName = HeaderName::from_static("grpc-timeout");

/// The connections to one server.
pub(crate) struct Channel {
    endpoint: Arc<Endpoint>,
    pool: Pool,
}

impl Channel {
    pub fn new(endpoint: Endpoint, connections: usize) -> Self {
        let endpoint = Arc::new(endpoint);
        Self { pool: Pool::new(endpoint.clone(), connections), endpoint }
    }

    pub fn address(&self) -> &Address {
        &self.endpoint.address
    }

    /// Sends a request. If this fails or is dropped, the server has seen none of it.
    ///
    /// `deadline` is for the server's information; the caller enforces it.
    pub async fn send(
        &self,
        path: PathAndQuery,
        mut headers: HeaderMap,
        body: Bytes,
        deadline: Instant,
    ) -> Result<Call, Failure> {
        let lease = self.pool.lease().await?;
        if let Security::Tls { credentials, .. } = &self.endpoint.security {
            headers.extend(token(credentials).await?);
        }
        headers.entry(GRPC_TIMEOUT).or_insert_with(|| timeout_header(deadline));

        let mut request = http::Request::new(());
        *request.method_mut() = http::Method::POST;
        *request.uri_mut() = self.endpoint.uri(path);
        *request.headers_mut() = headers;
        let response = lease.send(request, body)?;
        Ok(Call::new(response, lease))
    }
}

/// The headers that carry a token. `google-cloud-auth` renews it on a task of its own, so a call
/// that is dropped here leaves nothing half done.
pub(crate) async fn token(credentials: &Credentials) -> Result<HeaderMap, Failure> {
    match credentials.headers(Extensions::new()).await {
        Ok(CacheableResource::New { data, .. }) => Ok(data),
        Ok(CacheableResource::NotModified) => {
            Err(Failure::local(Cause::Credentials { transient: false }, "no token was returned"))
        }
        Err(error) => {
            Err(Failure::local(Cause::Credentials { transient: error.is_transient() }, error))
        }
    }
}

/// Rounds up, so that first attempts carry the same text and HPACK can send it as one byte.
fn timeout_header(deadline: Instant) -> HeaderValue {
    const MOST: u128 = 99_999_999;
    let millis = deadline.saturating_duration_since(Instant::now()).as_millis() + 1;
    let (count, unit) =
        if millis <= MOST { (millis, "m") } else { ((millis / 1000).min(MOST), "S") };
    let text = [itoa::Buffer::new().format(count as u32), unit].concat();
    HeaderValue::try_from(text).expect("digits and a letter make a valid header")
}
