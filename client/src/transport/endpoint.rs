//! Where a server is, how it is trusted, and how a request is addressed to it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::uri::{Authority, PathAndQuery, Scheme};
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use rustls::ClientConfig;
use tokio::time::Instant;

use super::tokens::Token;
use super::{Failure, Proxy, Tokens};

const GRPC_TIMEOUT: HeaderName = HeaderName::from_static("grpc-timeout");

#[derive(Clone, Debug)]
pub struct Address {
    authority: Authority,
    pub port: u16,
    pub(super) unix_socket: Option<PathBuf>,
}

impl Address {
    /// Reads `host:port`, or says what is wrong with it.
    pub fn parse(text: &str, default_port: Option<u16>) -> Result<Self, &'static str> {
        if text.contains("://") {
            return Err("its scheme is not supported");
        }
        let text = text.trim_end_matches('/');
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => {
                (host, port.parse().map_err(|_| "its port is not a number up to 65535")?)
            }
            None => (text, default_port.ok_or("it has no port")?),
        };
        let authority = match host {
            "" if default_port.is_none() => format!("localhost:{port}"),
            // `gcloud beta emulators bigtable env-init` may print `::1:8086`.
            _ if host.contains(':') && !host.starts_with('[') => format!("[{host}]:{port}"),
            _ => format!("{host}:{port}"),
        };
        match authority.parse::<Authority>() {
            Ok(authority) if !authority.host().is_empty() && !host.contains('@') => {
                Ok(Self { authority, port, unix_socket: None })
            }
            _ => Err("its host is not a valid name or address"),
        }
    }

    pub fn of_unix_socket(path: &str) -> Result<Self, &'static str> {
        if !cfg!(unix) {
            return Err("this system has no Unix sockets");
        }
        if path.is_empty() {
            return Err("it has no path");
        }
        let authority = Authority::from_static("localhost");
        Ok(Self { authority, port: 0, unix_socket: Some(path.into()) })
    }

    pub fn host(&self) -> &str {
        self.authority.host().trim_matches(['[', ']'])
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unix_socket {
            Some(path) => write!(f, "unix:{}", path.display()),
            None => self.authority.fmt(f),
        }
    }
}

/// Credentials exist only beside TLS, so a token cannot travel in plaintext.
#[derive(Clone)]
pub enum Security {
    Plaintext,
    Tls { config: Arc<ClientConfig>, tokens: Arc<Tokens> },
}

/// A request, before it has a connection and a token.
#[derive(Clone)]
pub struct Outbound {
    pub path: PathAndQuery,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// For the server's information. The caller enforces it.
    pub deadline: Option<Instant>,
}

pub struct Endpoint {
    pub address: Address,
    pub(super) security: Security,
    pub(super) proxy: Option<Proxy>,
    /// The call that a new connection makes before it takes others.
    pub(super) warm_up: Option<Outbound>,
    was_ever_reached: AtomicBool,
}

impl Endpoint {
    pub fn new(
        address: Address,
        security: Security,
        warm_up: Option<Outbound>,
    ) -> Result<Self, &'static str> {
        let proxy = match security {
            Security::Plaintext => None,
            Security::Tls { .. } => Proxy::for_server(&address)?,
        };
        Ok(Self { address, security, proxy, warm_up, was_ever_reached: false.into() })
    }

    pub(super) fn note_reached(&self) {
        self.was_ever_reached.store(true, Ordering::Relaxed);
    }

    pub(super) fn was_ever_reached(&self) -> bool {
        self.was_ever_reached.load(Ordering::Relaxed)
    }

    pub(super) fn tokens(&self) -> Option<&Tokens> {
        match &self.security {
            Security::Plaintext => None,
            Security::Tls { tokens, .. } => Some(tokens),
        }
    }

    pub(super) async fn token(&self) -> Result<Option<Token>, Failure> {
        let Some(tokens) = self.tokens() else { return Ok(None) };
        tokens.get().await.map(Some)
    }

    pub(super) fn request(
        &self,
        outbound: Outbound,
        token: Option<&HeaderMap>,
        now: Instant,
    ) -> (http::Request<()>, Bytes) {
        let Outbound { path, mut headers, body, deadline } = outbound;
        if let Some(deadline) = deadline {
            headers.insert(GRPC_TIMEOUT, timeout_header(deadline - now));
        }
        for (name, value) in token.into_iter().flatten() {
            headers.append(name, value.clone());
        }
        let mut request = http::Request::new(());
        *request.method_mut() = http::Method::POST;
        *request.uri_mut() = self.uri(path);
        *request.headers_mut() = headers;
        (request, body)
    }

    fn uri(&self, path: PathAndQuery) -> Uri {
        let mut parts = http::uri::Parts::default();
        parts.scheme = Some(match self.security {
            Security::Plaintext => Scheme::HTTP,
            Security::Tls { .. } => Scheme::HTTPS,
        });
        parts.authority = Some(self.address.authority.clone());
        parts.path_and_query = Some(path);
        Uri::from_parts(parts).expect("all three parts are present")
    }
}

/// Rounds up, so that first attempts carry the same text and HPACK can send it as one byte.
fn timeout_header(timeout: Duration) -> HeaderValue {
    const MOST: u64 = 99_999_999;
    let millis = timeout.as_secs() * 1000 + u64::from(timeout.subsec_nanos().div_ceil(1_000_000));
    let (count, unit) = match millis {
        60_000 => return HeaderValue::from_static("60000m"),
        ..=MOST => (millis.max(1), "m"),
        _ => ((millis / 1000).min(MOST), "S"),
    };
    let text = [itoa::Buffer::new().format(count), unit].concat();
    HeaderValue::try_from(text).expect("digits and a letter make a valid header")
}
