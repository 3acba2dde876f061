//! One HTTP/2 connection, and the task that drives it.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures::future::select;
use h2::client::{ResponseFuture, SendRequest};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::pulse::{Pulse, Watch};
use super::socket::{Io, Socket};

/// Bigtable's limit on concurrent calls over one connection.
pub const MAX_STREAMS: usize = 100;
/// How far a reply can run ahead of its reader, until its connection is widened.
pub const WINDOW: u32 = 2 << 20;
pub const LARGEST_FRAME: u32 = 1 << 20;
/// With fewer, gathering writes costs more than it saves.
const SEVERAL_CALLS: usize = 4;

/// Tells a connection's pool that it has aged, retired or answered a ping.
pub type OnChange = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConnectionId(u64);

/// The pool and each call hold one of these. The socket closes when the last lets go.
pub struct Connection {
    pub id: ConnectionId,
    pub pulse: Arc<Pulse>,
    /// As measured when it was opened.
    pub round_trip: Duration,
    /// A proxy may allow fewer than Bigtable does.
    pub max_streams: usize,
    window: Arc<AtomicU32>,
    sender: SendRequest<Bytes>,
    task: AbortOnDropHandle<()>,
}

impl Connection {
    /// Shakes hands, and returns once the server has been heard from.
    pub async fn open(io: Box<dyn Io>, on_change: &OnChange) -> io::Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        let began = Instant::now();
        let pulse = Arc::new(Pulse::new(began));
        let socket = Socket::new(io, pulse.clone());
        let (sender, mut h2) = h2::client::Builder::new()
            .enable_push(false)
            .initial_max_send_streams(MAX_STREAMS)
            .initial_window_size(WINDOW)
            // Room for every stream's window, so that a stalled scan cannot starve other calls.
            .initial_connection_window_size(WINDOW * 2 * MAX_STREAMS as u32)
            .max_frame_size(LARGEST_FRAME)
            // Late frames of cancelled calls must not count as the server misbehaving.
            .max_local_error_reset_streams(None)
            .handshake(socket.clone())
            .await
            .map_err(io::Error::other)?;
        let pings = h2.ping_pong().ok_or(io::ErrorKind::Unsupported)?;
        let window = Arc::new(AtomicU32::new(WINDOW));
        let mut driver = Driver { h2, socket, window: window.clone(), announced_window: WINDOW };
        poll_fn(|cx| match driver.poll(cx) {
            Poll::Ready(error) => Poll::Ready(Err(error)),
            Poll::Pending if pulse.bytes_read() > 0 => Poll::Ready(Ok(())),
            Poll::Pending => Poll::Pending,
        })
        .await?;

        // The watch has a task of its own, so that its timers are not polled for every frame.
        let driving = AbortOnDropHandle::new(tokio::spawn(driver.run(pulse.clone())));
        let (round_trip, max_streams) =
            (began.elapsed(), sender.current_max_send_streams().min(MAX_STREAMS));
        let watch = Watch { pulse: pulse.clone(), pings, round_trip, on_change: on_change.clone() };
        let (ended, on_change) = (pulse.clone(), on_change.clone());
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            drop(select(driving, pin!(watch.run())).await);
            ended.retire();
            on_change();
        }));
        let id = ConnectionId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        Ok(Self { id, pulse, round_trip, max_streams: max_streams.max(1), window, sender, task })
    }

    /// Whether it must take no new calls. Those in flight go on if they can.
    pub fn is_retired(&self) -> bool {
        self.pulse.is_retired() || self.task.is_finished()
    }

    /// How far each reply can run ahead of its reader.
    pub fn window(&self) -> u32 {
        self.window.load(Ordering::Relaxed)
    }

    /// Changes that for every stream, before anything more is sent.
    pub fn set_window(&self, size: u32) {
        self.window.store(size, Ordering::Relaxed);
    }

    /// Hands `h2` the headers and the whole body together, so that they leave in one write. With
    /// `None` the connection is closing, and nothing was sent.
    pub fn send(
        &self,
        request: http::Request<()>,
        body: Bytes,
        now: Instant,
    ) -> Option<ResponseFuture> {
        self.pulse.expect_bytes(now);
        let sent = self.sender.clone().send_request(request, false);
        let (response, mut stream) = sent.inspect_err(|_| self.pulse.retire()).ok()?;
        // This fails only if the stream has already ended, and then the response tells why.
        let _ = stream.send_data(body, true);
        Some(response)
    }
}

struct Driver {
    h2: h2::client::Connection<Socket>,
    socket: Socket,
    window: Arc<AtomicU32>,
    announced_window: u32,
}

impl Driver {
    /// Tokio runs a task straight after the one that woke it, so each request would leave in a
    /// write of its own. With several calls about, the driver first lets the other ready tasks run.
    fn run(mut self, pulse: Arc<Pulse>) -> impl Future<Output = io::Error> {
        let mut has_yielded = false;
        poll_fn(move |cx| {
            has_yielded =
                !has_yielded && pulse.waiting_calls.load(Ordering::Relaxed) >= SEVERAL_CALLS;
            if has_yielded {
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            self.poll(cx)
        })
    }

    /// Moves bytes both ways, and is ready with the reason when the connection has ended.
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<io::Error> {
        let window = self.window.load(Ordering::Relaxed);
        // This fails until the server has acknowledged the last change.
        if window != self.announced_window && self.h2.set_initial_window_size(window).is_ok() {
            self.announced_window = window;
        }
        if let Poll::Ready(ended) = Pin::new(&mut self.h2).poll(cx) {
            let closed = || io::Error::other("the server closed the connection");
            return Poll::Ready(ended.map_or_else(io::Error::other, |()| closed()));
        }
        match self.socket.poll_send(cx) {
            Poll::Ready(Err(error)) => Poll::Ready(error),
            _ => Poll::Pending,
        }
    }
}
