//! The proxy that the environment names, as gRPC's own clients use one.

use std::io;

use http::{HeaderValue, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use tokio::net::TcpStream;
use tower_service::Service;

use super::Address;
use super::failure::causes;

/// An HTTP proxy, and the server to ask it for.
pub struct Proxy {
    proxy: Uri,
    password: Option<HeaderValue>,
    server: Uri,
}

impl Proxy {
    /// The proxy in `HTTPS_PROXY`, unless `NO_PROXY` lists the server.
    ///
    /// An error does not quote the variable, which may hold a password.
    pub fn for_server(address: &Address) -> Result<Option<Self>, &'static str> {
        const UNUSABLE: &str = "HTTPS_PROXY cannot be used; write it like `http://proxy:3128`, or list the server in NO_PROXY";
        let variable = |name: &str| {
            let value = std::env::var(name).or_else(|_| std::env::var(name.to_lowercase()));
            value.unwrap_or_default().trim().to_owned()
        };
        let matcher =
            |proxy: &str| Matcher::builder().https(proxy.to_owned()).no(variable("NO_PROXY"));
        let server: Uri = format!("https://{address}").parse().map_err(|_| UNUSABLE)?;
        // A proxy that would not be used need not be valid.
        if matcher("http://any").build_lossy().intercept(&server).is_none() {
            return Ok(None);
        }
        let matcher = matcher(&variable("HTTPS_PROXY")).build_strict().map_err(|_| UNUSABLE)?;
        let Some(found) = matcher.intercept(&server) else { return Ok(None) };
        if found.uri().scheme_str() != Some("http") {
            return Err(UNUSABLE);
        }
        Ok(Some(Self { proxy: found.uri().clone(), password: found.basic_auth().cloned(), server }))
    }

    pub async fn connect(&self) -> io::Result<TcpStream> {
        let tunnel = Tunnel::new(self.proxy.clone(), HttpConnector::new());
        let mut tunnel = self.password.clone().into_iter().fold(tunnel, Tunnel::with_auth);
        let stream = tunnel.call(self.server.clone()).await.map_err(|error| {
            io::Error::other(format!("the proxy in HTTPS_PROXY failed: {}", causes(&error)))
        })?;
        Ok(stream.into_inner())
    }
}
