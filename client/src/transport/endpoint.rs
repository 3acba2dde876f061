//! Where a server is, and how it is trusted.

use std::fmt;
use std::sync::Arc;

use google_cloud_auth::credentials::Credentials;
use http::Uri;
use http::uri::{Authority, PathAndQuery, Scheme};
use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::CertificateDer;
use rustls_platform_verifier::Verifier;

#[derive(Clone, Debug)]
pub struct Address {
    authority: Authority,
    pub port: u16,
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
                Ok(Self { authority, port })
            }
            _ => Err("its host is not a valid name or address"),
        }
    }

    pub fn host(&self) -> &str {
        self.authority.host().trim_matches(['[', ']'])
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.authority.fmt(f)
    }
}

/// Credentials exist only beside TLS, so a token cannot travel in plaintext.
#[derive(Clone)]
pub enum Security {
    Plaintext,
    Tls { config: Arc<ClientConfig>, credentials: Credentials },
}

pub struct Endpoint {
    pub address: Address,
    pub security: Security,
}

impl Endpoint {
    pub(super) fn uri(&self, path: PathAndQuery) -> Uri {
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

/// Trusts what the operating system trusts, and `extra_roots`.
pub fn tls_config(
    extra_roots: Vec<CertificateDer<'static>>,
) -> Result<Arc<ClientConfig>, rustls::Error> {
    // Left to itself, rustls panics in a program that links two providers and installs neither.
    let provider = CryptoProvider::get_default().cloned();
    let provider = provider.unwrap_or_else(|| Arc::new(aws_lc_rs::default_provider()));
    let verifier = Verifier::new_with_extra_roots(extra_roots, provider.clone())?;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config))
}
