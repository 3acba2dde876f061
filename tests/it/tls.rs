//! The production path on loopback: TLS under a test authority, and tokens from a local endpoint.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bigtable_entity::ClientBuilder;
use bigtable_entity::credentials::{Credentials, user_account};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

use crate::support::process::{argument, in_own_process, rerun};
use crate::support::relay::Relay;
use crate::support::*;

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
    async fn front(&self, server: &TestServer, name: &str) -> Outcome<Relay> {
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
            let accept = acceptor.accept(socket);
            async move {
                let mut near = accept.await?;
                assert_eq!(near.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));
                tokio::io::copy_bidirectional(&mut near, &mut TcpStream::connect(target).await?)
                    .await?;
                Ok(())
            }
        })
        .await
    }
}

/// Hands out `secret-1`, `secret-2` and so on, good for an hour, each once it is `allowed`.
struct Tokens {
    endpoint: Relay,
    asked: Arc<AtomicUsize>,
    allowed: Arc<Semaphore>,
}

impl Tokens {
    async fn start(allowed: usize, http_status: u16) -> Outcome<Self> {
        let (asked, allowed) = (Arc::new(AtomicUsize::new(0)), Arc::new(Semaphore::new(allowed)));
        let shared = (asked.clone(), allowed.clone());
        let endpoint = relay::listen(move |mut socket| {
            let (asked, allowed) = shared.clone();
            async move {
                let mut request = Vec::new();
                while !request.ends_with(b"}") && socket.read_buf(&mut request).await? > 0 {}
                let number = asked.fetch_add(1, Ordering::Relaxed) + 1;
                allowed.acquire().await?.forget();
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
        Ok(Self { endpoint: endpoint.await?, asked, allowed })
    }

    fn file(&self) -> serde_json::Value {
        let token_uri = format!("http://{}/token", self.endpoint.address);
        json!({"type": "authorized_user", "client_id": "id", "client_secret": "secret-client", "refresh_token": "secret-refresh", "token_uri": token_uri})
    }

    fn credentials(&self) -> Outcome<Credentials> {
        Ok(user_account::Builder::new(self.file()).build()?)
    }

    fn asked(&self) -> usize {
        self.asked.load(Ordering::Relaxed)
    }
}

fn builder(front: &Relay, authority_pem: String) -> ClientBuilder {
    Client::builder(TestServer::PROJECT, TestServer::INSTANCE)
        .endpoint(format!("https://{}", front.address))
        .root_certificate(authority_pem)
}

/// A watched server, its TLS front, and a client that reaches it with these tokens.
async fn behind_tls(tokens: &Tokens) -> Outcome<(TestServer, Relay, Client)> {
    let ((server, _), authority) = (watched::<User>().await?, Authority::new());
    let front = authority.front(&server, "127.0.0.1").await?;
    let client =
        builder(&front, authority.pem()).credentials(tokens.credentials()?).connect().await?;
    Ok((server, front, client))
}

fn bearers(server: &TestServer) -> Outcome<Vec<String>> {
    let mut bearers: Vec<_> = server
        .take_calls()?
        .iter()
        .map(|call| header(call, "authorization").unwrap_or("none").to_owned())
        .collect();
    bearers.dedup();
    Ok(bearers)
}

#[tokio::test]
async fn tokens_are_sent_and_renewed_before_they_expire() -> Outcome {
    in_own_process!();
    let ((server, _), authority, tokens) =
        (watched::<User>().await?, Authority::new(), Tokens::start(2, 200).await?);
    let front = authority.front(&server, "127.0.0.1").await?;
    let client =
        builder(&front, authority.pem()).credentials(tokens.credentials()?).connect().await?;
    Blob::ensure_table(&client).await?;
    let blob = Blob { key: b"k".into(), data: vec![7; 3 << 20] };
    blob.save(&client).await?;
    assert!(Blob::load(&client, "k").await? == Some(blob));
    assert_eq!((bearers(&server)?, tokens.asked()), (vec!["Bearer secret-1".into()], 1));
    assert!(
        !format!(
            "{client:?} {:?}",
            builder(&front, authority.pem()).credentials(tokens.credentials()?)
        )
        .contains("secret")
    );

    skip_time(Duration::from_secs(58 * 60)).await;
    for round in 0.. {
        Blob::exists(&client, "k").await?;
        if bearers(&server)? == ["Bearer secret-2"] {
            break;
        }
        assert!(round < 2000, "the token was not renewed");
        tokio::time::sleep(millis(5)).await;
    }
    Ok(())
}

#[tokio::test]
async fn a_call_dropped_during_a_refresh_harms_no_later_call() -> Outcome {
    in_own_process!();
    let tokens = Tokens::start(0, 200).await?;
    let (server, _front, client) = behind_tls(&tokens).await?;

    for fetch in 1..=2 {
        let dropped = tokio::spawn(User::load(&client, "ada"));
        eventually("a token is asked for", || Ok(tokens.asked() == fetch)).await?;
        dropped.abort();
        fails(
            user("ada", "a").create(&client.with_timeout(millis(50))).await,
            ErrorKind::Timeout,
            &["token"],
        );

        tokens.allowed.add_permits(1);
        assert_eq!(User::load(&client, "ada").await?, None);
        assert_eq!(bearers(&server)?, [format!("Bearer secret-{fetch}")]);
        skip_time(Duration::from_secs(61 * 60)).await;
    }
    Ok(())
}

#[tokio::test]
async fn a_wrong_certificate_gets_no_request() -> Outcome {
    in_own_process!();
    let ((server, _), trusted, tokens) =
        (watched::<User>().await?, Authority::new(), Tokens::start(9, 200).await?);
    let unknown_issuer = Authority::new().front(&server, "127.0.0.1").await?;
    let other_name = trusted.front(&server, "other.example").await?;
    for front in [unknown_issuer, other_name] {
        let client =
            builder(&front, trusted.pem()).credentials(tokens.credentials()?).connect().await?;
        fails(
            User::load(&client, "ada").await,
            ErrorKind::Config,
            &["certificate", "root_certificate"],
        );
    }
    assert_eq!(server.take_calls()?.len(), 0);
    Ok(())
}

#[tokio::test]
async fn a_token_never_travels_in_plaintext() -> Outcome {
    in_own_process!();
    let ((server, _), tokens) = (watched::<User>().await?, Tokens::start(9, 200).await?);
    let emulated = server.client_builder().credentials(tokens.credentials()?).connect().await?;
    User::load(&emulated, "ada").await?;
    assert_eq!((bearers(&server)?, tokens.asked()), (vec!["none".into()], 0));

    let not_tls = Client::builder("p", "i")
        .endpoint(server.address().to_string())
        .root_certificate(Authority::new().pem());
    let client = not_tls.credentials(tokens.credentials()?).connect().await?;
    assert!(User::load(&client, "ada").await.is_err());
    assert_eq!(server.take_calls()?.len(), 0);
    Ok(())
}

#[tokio::test]
async fn refused_credentials_are_reported_and_not_shown() -> Outcome {
    in_own_process!();
    let tokens = Tokens::start(9, 400).await?;
    let (_server, _front, client) = behind_tls(&tokens).await?;
    let error = fails(User::load(&client, "ada").await, ErrorKind::Credentials, &["gcloud auth"]);
    assert!(!full_text(&error).contains("secret"), "{}", full_text(&error));
    Ok(())
}

#[tokio::test]
async fn default_credentials_come_from_the_environment() -> Outcome {
    if let Some(argument) = argument() {
        let (address, pem) = argument.split_once(' ').ok_or("no address")?;
        let client = Client::builder(TestServer::PROJECT, TestServer::INSTANCE)
            .endpoint(address)
            .root_certificate(pem);
        return Ok(user("ada", "a").save(&client.connect().await?).await?);
    }
    let ((server, _), authority, tokens) =
        (watched::<User>().await?, Authority::new(), Tokens::start(1, 200).await?);
    let front = authority.front(&server, "127.0.0.1").await?;
    let path = format!("{}/credentials-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    std::fs::write(&path, tokens.file().to_string())?;
    rerun(
        &format!("{} {}", front.address, authority.pem()),
        &[("GOOGLE_APPLICATION_CREDENTIALS", &path)],
    )
    .await?;
    assert_eq!(bearers(&server)?, ["Bearer secret-1"]);
    Ok(std::fs::remove_file(path)?)
}

#[tokio::test]
async fn table_calls_go_to_the_admin_endpoint() -> Outcome {
    in_own_process!();
    let ((data, _), (admin, _)) = (watched::<User>().await?, watched::<User>().await?);
    let (authority, tokens) = (Authority::new(), Tokens::start(1, 200).await?);
    let data_front = authority.front(&data, "127.0.0.1").await?;
    let admin_front = authority.front(&admin, "127.0.0.1").await?;
    let client = builder(&data_front, authority.pem())
        .admin_endpoint(admin_front.address.to_string())
        .credentials(tokens.credentials()?)
        .connect()
        .await?;
    User::check_table(&client).await?;
    User::load(&client, "ada").await?;
    for (server, rpc) in [(&data, Rpc::ReadRows), (&admin, Rpc::GetTable)] {
        assert_eq!(server.take_calls()?.iter().map(|call| call.rpc).collect::<Vec<_>>(), [rpc]);
    }
    Ok(())
}
