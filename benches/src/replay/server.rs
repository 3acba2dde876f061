//! The replay server's listeners.

use std::future::poll_fn;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::future::try_join;
use h2::RecvStream;
use h2::server::SendResponse;
use http::{HeaderMap, HeaderValue, Request, Response};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, copy_buf, split};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tokio_rustls::TlsAcceptor;

use super::answers;
use super::{Replay, TOKEN};
use crate::measure::runtime;

const WINDOW: u32 = 16 << 20;
const PIPE: usize = 256 << 10;

static REQUESTS: AtomicU64 = AtomicU64::new(0);

pub fn serve(delay: Duration) -> Result<()> {
    runtime(1)?.block_on(async {
        let (authority, tls) = certify()?;
        let replay = Replay {
            plain: listen(move |socket| speak_grpc(socket, delay)).await?,
            tls: listen(move |socket| {
                let handshake = tls.accept(socket);
                async move { speak_grpc(handshake.await?, delay).await }
            })
            .await?,
            tokens: listen(give_token).await?,
            counter: listen(give_count).await?,
            echo: listen(echo).await?,
            authority,
            _process: None,
        };
        println!("{}", serde_json::to_string(&replay)?);
        tokio::task::spawn_blocking(|| std::io::stdin().read_to_end(&mut Vec::new())).await??;
        Ok(())
    })
}

fn certify() -> Result<(String, TlsAcceptor)> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "benchmark authority");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
    let key = KeyPair::generate()?;
    let certificate = CertificateParams::new(["127.0.0.1".into()])?.signed_by(&key, &authority)?;
    let mut config = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    )
    .with_safe_default_protocol_versions()?
    .with_no_client_auth()
    .with_single_cert(vec![certificate.into()], key.into())?;
    config.alpn_protocols = vec![b"h2".into()];
    Ok((authority.pem(), Arc::new(config).into()))
}

async fn listen<F>(handle: impl Fn(TcpStream) -> F + Send + 'static) -> Result<String>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?.to_string();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let _ = socket.set_nodelay(true);
            tokio::spawn(handle(socket));
        }
    });
    Ok(address)
}

async fn echo(mut socket: TcpStream) -> Result<()> {
    let (mut reader, mut writer) = socket.split();
    Ok(tokio::io::copy(&mut reader, &mut writer).await.map(drop)?)
}

async fn give_count(mut socket: TcpStream) -> Result<()> {
    Ok(socket.write_u64(REQUESTS.load(Ordering::Relaxed)).await?)
}

async fn give_token(mut socket: TcpStream) -> Result<()> {
    let mut request = Vec::new();
    while !request.ends_with(b"}") && socket.read_buf(&mut request).await? > 0 {}
    let body =
        format!(r#"{{"access_token":"{}","token_type":"Bearer","expires_in":3600}}"#, *TOKEN);
    let reply = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    Ok(socket.write_all(reply.as_bytes()).await?)
}

async fn speak_grpc(
    socket: impl AsyncRead + AsyncWrite + Send + 'static,
    delay: Duration,
) -> Result<()> {
    // `h2` would make a system call for each reply, and fall behind its client. Through a pipe,
    // replies that are ready together leave together.
    let (near, far) = tokio::io::duplex(PIPE);
    let ((from_client, mut to_client), (from_server, to_server)) = (split(socket), split(near));
    tokio::spawn(forward(from_client, to_server, delay));
    tokio::spawn(async move {
        copy_buf(&mut BufReader::with_capacity(PIPE, from_server), &mut to_client).await
    });
    let mut connection = h2::server::Builder::new()
        .max_concurrent_streams(100)
        .initial_window_size(WINDOW)
        .initial_connection_window_size(WINDOW)
        .max_send_buffer_size(1 << 20)
        .handshake(far)
        .await?;
    while let Some((request, reply)) = connection.accept().await.transpose()? {
        tokio::spawn(answer(request, reply));
    }
    Ok(())
}

/// Delays bytes without limiting their rate, as distance does.
async fn forward(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    delay: Duration,
) -> Result<()> {
    let (sender, mut under_way) = mpsc::unbounded_channel();
    let receive = async move {
        let mut buffer = vec![0; PIPE];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            sender.send((Instant::now() + delay, buffer[..length].to_vec()))?;
        }
        anyhow::Ok(())
    };
    let deliver = async {
        while let Some((due, bytes)) = under_way.recv().await {
            if due > Instant::now() {
                sleep_until(due).await;
            }
            to.write_all(&bytes).await?;
        }
        Ok(to.shutdown().await?)
    };
    try_join(receive, deliver).await.map(drop)
}

async fn answer(request: Request<RecvStream>, mut reply: SendResponse<Bytes>) -> Result<()> {
    let (head, mut body) = request.into_parts();
    let mut message = Vec::new();
    while let Some(data) = body.data().await.transpose()? {
        body.flow_control().release_capacity(data.len())?;
        message.extend_from_slice(&data);
    }
    let messages = answers::to(head.uri.path(), &message[5..])?;
    REQUESTS.fetch_add(1, Ordering::Relaxed);

    let response = Response::builder().header("content-type", "application/grpc").body(())?;
    let mut stream = reply.send_response(response, false)?;
    for (number, message) in messages.enumerate() {
        // A long scan must wait for its reader, or it would pile up here.
        if number > 0 {
            stream.reserve_capacity(1);
            while stream.capacity() == 0 {
                poll_fn(|cx| stream.poll_capacity(cx)).await.context("the reader left")??;
            }
        }
        let length = (message.len() as u32).to_be_bytes();
        stream.send_data([&[0][..], &length, &message].concat().into(), false)?;
    }
    let status = ("grpc-status".parse()?, HeaderValue::from_static("0"));
    Ok(stream.send_trailers(HeaderMap::from_iter([status]))?)
}
