//! Whom TLS trusts, and whose cryptography it uses.

use std::sync::Arc;

use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls_platform_verifier::Verifier;

/// Trusts what the operating system trusts, and `extra_roots`. An error says what to do.
pub fn tls_config(extra_roots: Vec<CertificateDer<'static>>) -> Result<Arc<ClientConfig>, String> {
    let provider = CryptoProvider::get_default().cloned().or_else(built_in_provider).ok_or(
        "rustls has no provider; turn on the feature `aws-lc-rs` or `ring`, or call \
         `CryptoProvider::install_default`",
    )?;
    let verifier = Verifier::new_with_extra_roots(extra_roots, provider.clone())
        .map_err(|error| format!("{error}; install the system's CA certificates"))?;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config))
}

#[cfg(feature = "aws-lc-rs")]
fn built_in_provider() -> Option<Arc<CryptoProvider>> {
    Some(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
}

/// Without `aws-lc-rs`, Google's auth library panics unless the process has a default provider.
#[cfg(not(feature = "aws-lc-rs"))]
fn built_in_provider() -> Option<Arc<CryptoProvider>> {
    // This fails only if another thread has just installed one, which will do as well.
    #[cfg(feature = "ring")]
    #[allow(deprecated, reason = "rustls prefers post-quantum algorithms, but the program chose")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    CryptoProvider::get_default().cloned()
}

#[cfg(all(test, feature = "ring", not(feature = "aws-lc-rs")))]
mod tests {
    use google_cloud_auth::credentials::user_account;
    use tokio::net::TcpSocket;

    use crate::transport::Tokens;

    #[tokio::test]
    async fn ring_serves_googles_auth_library_too() {
        super::tls_config(Vec::new()).unwrap();
        let closed = TcpSocket::new_v4().unwrap();
        closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let file = serde_json::json!({
            "type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c",
            "token_uri": format!("http://{}", closed.local_addr().unwrap()),
        });
        // With no provider, its task would panic before it got as far as the socket.
        let failure = Tokens::given(user_account::Builder::new(file).build().unwrap()).get().await;
        assert!(failure.unwrap_err().says("connection refused"));
    }
}
