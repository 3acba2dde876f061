//! A buffered socket that writes once for each turn of its connection.
//!
//! `h2` flushes after every request of more than a few hundred bytes, which costs a system call
//! and a TLS record each. Here those flushes do nothing, and the connection's task sends what has
//! gathered when `h2` has no more to write.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, BufStream, ReadBuf};

use super::pulse::Pulse;

const BUFFER: usize = 128 * 1024;

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// Both clones live on the connection's task, so the lock is never contended.
#[derive(Clone)]
pub struct Socket {
    stream: Arc<Mutex<BufStream<Box<dyn Io>>>>,
    pulse: Arc<Pulse>,
}

impl Socket {
    pub fn new(io: Box<dyn Io>, pulse: Arc<Pulse>) -> Self {
        Self { stream: Arc::new(Mutex::new(BufStream::with_capacity(BUFFER, BUFFER, io))), pulse }
    }

    pub fn poll_send(&self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream.lock()).poll_flush(cx)
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        ready!(Pin::new(&mut *self.stream.lock()).poll_read(cx, buf))?;
        self.pulse.note_bytes(buf.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.stream.lock()).poll_write(cx, buf)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream.lock()).poll_shutdown(cx)
    }
}
