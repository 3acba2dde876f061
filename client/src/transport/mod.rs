//! gRPC over `h2`: connections, TLS and tokens. It makes single attempts and never retries.
//!
//! The rest of the crate sees only [`Channel`], [`Call`] and [`Failure`], so another transport
//! could take this one's place.

mod call;
mod channel;
mod connection;
mod dial;
mod endpoint;
mod failure;
mod pool;
mod proxy;
mod pulse;
#[cfg(feature = "unstable-raw")]
mod raw;
mod socket;
mod status;
mod tls;
mod tokens;

pub(crate) use call::Call;
pub(crate) use channel::Channel;
pub(crate) use connection::ConnectionId;
pub(crate) use endpoint::{Address, Endpoint, Outbound, Security};
pub(crate) use failure::{Cause, Class, Failure};
pub(crate) use pool::{Ask, Lane};
use proxy::Proxy;
#[cfg(feature = "unstable-raw")]
pub use raw::RawChannel;
pub(crate) use tls::tls_config;
pub(crate) use tokens::Tokens;
