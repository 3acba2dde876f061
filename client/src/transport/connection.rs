//! One HTTP/2 connection, and the task that drives it.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use h2::client::{ResponseFuture, SendRequest};
use h2::{Ping, PingPong};
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_util::task::AbortOnDropHandle;

use super::socket::Socket;
use super::{Cause, Endpoint, Failure, Security};

/// Bigtable's limit on concurrent calls over one connection.
pub const MAX_STREAMS: usize = 100;
/// How far a reply can run ahead of a slow consumer.
const STREAM_WINDOW: u32 = 2 << 20;
const PING_EVERY: Duration = Duration::from_secs(30);
const PING_PATIENCE: Duration = Duration::from_secs(10);
/// Bigtable closes a connection after an hour, failing the calls on it.
const MAX_AGE: Duration = Duration::from_secs(45 * 60);

/// The pool and each call hold one of these. The socket closes when the last lets go.
pub struct Connection {
    sender: SendRequest<Bytes>,
    retired: Arc<AtomicBool>,
    task: AbortOnDropHandle<()>,
}

impl Connection {
    pub async fn open(endpoint: &Endpoint) -> io::Result<Self> {
        let address = &endpoint.address;
        let tcp = TcpStream::connect((address.host(), address.port)).await?;
        tcp.set_nodelay(true)?;
        let socket = match &endpoint.security {
            Security::Plaintext => Socket::new(tcp),
            Security::Tls { config, .. } => {
                let name =
                    ServerName::try_from(address.host().to_owned()).map_err(io::Error::other)?;
                Socket::new(TlsConnector::from(config.clone()).connect(name, tcp).await?)
            }
        };

        let (sender, driver) = h2::client::Builder::new()
            .enable_push(false)
            .initial_max_send_streams(MAX_STREAMS)
            .initial_window_size(STREAM_WINDOW)
            // Room for every stream's window, so that a stalled scan cannot starve other calls.
            .initial_connection_window_size(STREAM_WINDOW * 2 * MAX_STREAMS as u32)
            .max_frame_size(STREAM_WINDOW / 2)
            // Late frames of cancelled calls must not count as the server misbehaving.
            .max_local_error_reset_streams(None)
            .handshake(socket.clone())
            .await
            .map_err(io::Error::other)?;
        let retired = Arc::new(AtomicBool::new(false));
        let task = AbortOnDropHandle::new(tokio::spawn(drive(driver, socket, retired.clone())));
        Ok(Self { sender, retired, task })
    }

    /// Whether new calls should come here. Calls in flight go on either way.
    pub fn is_usable(&self) -> bool {
        !self.retired.load(Ordering::Relaxed) && !self.task.is_finished()
    }

    /// Hands `h2` the headers and the whole body together, so that they leave in one write.
    pub fn send(&self, request: http::Request<()>, body: Bytes) -> Result<ResponseFuture, Failure> {
        let (response, mut stream) =
            self.sender.clone().send_request(request, false).map_err(|error| {
                self.retired.store(true, Ordering::Relaxed);
                Failure::local(Cause::Broken, error)
            })?;
        // This fails only if the stream has already ended, and then the response tells why.
        let _ = stream.send_data(body, true);
        Ok(response)
    }
}

async fn drive(
    mut driver: h2::client::Connection<Socket>,
    socket: Socket,
    retired: Arc<AtomicBool>,
) {
    let Some(pings) = driver.ping_pong() else { return };
    let mut watch = pin!(watch(pings, &retired));
    poll_fn(|cx| {
        let over = watch.as_mut().poll(cx).is_ready()
            || Pin::new(&mut driver).poll(cx).is_ready()
            || matches!(socket.poll_send(cx), Poll::Ready(Err(_)));
        if over { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    retired.store(true, Ordering::Relaxed);
}

/// Retires the connection when it is old, and returns when its peer stops answering.
async fn watch(mut pings: PingPong, retired: &AtomicBool) {
    let opened = Instant::now();
    loop {
        sleep(PING_EVERY).await;
        if opened.elapsed() >= MAX_AGE {
            retired.store(true, Ordering::Relaxed);
        }
        if !matches!(timeout(PING_PATIENCE, pings.ping(Ping::opaque())).await, Ok(Ok(_))) {
            return;
        }
    }
}
