//! TLS under a test authority, and tokens from a local endpoint.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering};

use bigtable_entity::ClientBuilder;
use bigtable_entity::credentials::{Credentials, user_account};
use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

use super::relay::{self, Relay};
use super::{Client, Outcome, TestServer, header};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// Serves TLS for `name` in front of the server.
    pub async fn front(&self, server: &TestServer, name: &str) -> Outcome<Relay> {
        let key = KeyPair::generate()?;
        let certificate = CertificateParams::new([name.into()])?.signed_by(&key, &self.0)?;
        let mut config = rustls::ServerConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.into())?;
        config.alpn_protocols = vec![b"h2".into()];
        let (acceptor, target) =
            (tokio_rustls::TlsAcceptor::from(Arc::new(config)), server.address());
        relay::listen(move |socket| {
            let acceptor = acceptor.clone();
            async move {
                socket.set_nodelay(true)?;
                let mut near = acceptor.accept(socket).await?;
                assert_eq!(near.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));
                let mut far = TcpStream::connect(target).await?;
                far.set_nodelay(true)?;
                tokio::io::copy_bidirectional(&mut near, &mut far).await?;
                Ok(())
            }
        })
        .await
    }
}

/// Hands out `secret-1`, `secret-2` and so on, good for an hour, each once it is `allowed`.
pub struct Tokens {
    endpoint: Relay,
    desk: Arc<Desk>,
}

struct Desk {
    asked: AtomicUsize,
    allowed: Semaphore,
    http_status: AtomicU16,
    last_request: Mutex<String>,
}

impl Tokens {
    /// In place of an HTTP status: never answer.
    pub const HANG: u16 = 0;

    pub async fn start(allowed: usize, http_status: u16) -> Outcome<Self> {
        let desk = Arc::new(Desk {
            asked: 0.into(),
            allowed: Semaphore::new(allowed),
            http_status: http_status.into(),
            last_request: Mutex::default(),
        });
        let shared = desk.clone();
        let endpoint = relay::listen(move |mut socket| {
            let desk = shared.clone();
            async move {
                let mut request = Vec::new();
                while !request.ends_with(b"}") && socket.read_buf(&mut request).await? > 0 {}
                *desk.last_request.lock() = String::from_utf8(request)?;
                let http_status = desk.http_status.load(Ordering::Relaxed);
                let number = desk.asked.fetch_add(1, Ordering::Relaxed) + 1;
                if http_status == Self::HANG {
                    std::future::pending().await
                }
                desk.allowed.acquire().await?.forget();
                let body = match http_status {
                    200 => {
                        json!({"access_token": format!("secret-{number}"), "token_type": "Bearer", "expires_in": 3600})
                    }
                    _ => json!({"error": "invalid_grant"}),
                };
                let head = format!(
                    "HTTP/1.1 {http_status} X\r\nconnection: close\r\ncontent-length: {}",
                    body.to_string().len()
                );
                Ok(socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await?)
            }
        });
        Ok(Self { endpoint: endpoint.await?, desk })
    }

    pub fn file(&self) -> serde_json::Value {
        let token_uri = format!("http://{}/token", self.endpoint.address);
        json!({"type": "authorized_user", "client_id": "id", "client_secret": "secret-client", "refresh_token": "secret-refresh", "token_uri": token_uri})
    }

    pub fn credentials(&self) -> Outcome<Credentials> {
        Ok(user_account::Builder::new(self.file()).build()?)
    }

    pub fn asked(&self) -> usize {
        self.desk.asked.load(Ordering::Relaxed)
    }

    pub fn allow_one(&self) {
        self.desk.allowed.add_permits(1);
    }

    pub fn answer_with(&self, http_status: u16) {
        self.desk.http_status.store(http_status, Ordering::Relaxed);
    }

    pub fn last_request(&self) -> String {
        self.desk.last_request.lock().clone()
    }
}

pub fn builder(front: &Relay, authority_pem: String) -> ClientBuilder {
    Client::builder(TestServer::PROJECT, TestServer::INSTANCE)
        .endpoint(format!("https://{}", front.address))
        .root_certificate(authority_pem)
}

pub fn bearers(server: &TestServer) -> Outcome<Vec<String>> {
    let mut bearers: Vec<_> = server
        .take_calls()?
        .iter()
        .map(|call| header(call, "authorization").unwrap_or("none").to_owned())
        .collect();
    bearers.dedup();
    Ok(bearers)
}
