//! The receiving side of one call.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use h2::RecvStream;
use h2::client::ResponseFuture;
use http::{HeaderMap, StatusCode};
use tokio::time::Instant;
use tonic::Code;

use super::connection::{ConnectionId, LARGEST_FRAME};
use super::pool::{Ending, Lease};
use super::{Cause, Failure, Lane, status};
use crate::wire::Deframer;

const LARGEST_SMALL_REPLY: usize = 256 * 1024;
/// More than pings and their answers come to.
const LEAST_PROGRESS: u64 = 1024;

/// Dropping it cancels the call.
pub struct Call {
    response: ResponseFuture,
    body: Option<RecvStream>,
    messages: Deframer,
    headers: HeaderMap,
    trailers: Option<HeaderMap>,
    has_ended: bool,
    received: usize,
    /// What the connection had read when this call last got bytes, and when that was last compared.
    read_marks: [u64; 2],
    /// When a scan began on its current window's worth of bytes, and what it had received by then.
    lap: (Instant, usize),
    pub sent_at: Instant,
    /// Whether it counts as refused even if it ends well, as when each of its rows must go again.
    pub is_fruitless: bool,
    lease: Lease,
}

impl Call {
    /// Sends a request. With `None` its connection is closing, and nothing was sent.
    pub(super) fn start(
        mut lease: Lease,
        request: http::Request<()>,
        body: Bytes,
        now: Instant,
    ) -> Option<Self> {
        lease.note_sent(now, body.len());
        Some(Self {
            response: lease.connection().send(request, body, now)?,
            body: None,
            messages: Deframer::default(),
            headers: HeaderMap::new(),
            trailers: None,
            has_ended: false,
            received: 0,
            read_marks: [lease.connection().pulse.bytes_read(); 2],
            lap: (now, 0),
            sent_at: now,
            is_fruitless: false,
            lease,
        })
    }

    /// The headers and trailers that have come so far, in that order.
    pub fn metadata(&self) -> impl Iterator<Item = &HeaderMap> {
        std::iter::once(&self.headers).chain(&self.trailers)
    }

    /// How many bytes of the reply's body have come.
    pub fn received(&self) -> usize {
        self.received
    }

    pub fn has_headers(&self) -> bool {
        self.body.is_some()
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.lease.ending, Ending::Succeeded { .. })
    }

    /// Its connection, if that may be why it failed.
    pub fn failed_connection(&self) -> Option<ConnectionId> {
        matches!(self.lease.ending, Ending::Failed | Ending::TimedOut).then(|| self.connection())
    }

    pub fn connection(&self) -> ConnectionId {
        self.lease.connection().id
    }

    pub fn note_timed_out(&mut self) {
        self.lease.ending = Ending::TimedOut;
    }

    /// Whether a second attempt may start beside this one, which has been silent for `waited`.
    pub fn try_hedge(&self, waited: Duration) -> bool {
        self.lease.try_hedge(waited)
    }

    /// Whether the bytes that its connection has read since this was last asked may be its own.
    /// `h2` shows none of a frame until it has all of it, which on a slow link takes seconds.
    pub fn may_be_inside_a_frame(&mut self) -> bool {
        let ([at_last_bytes, at_last_look], read) =
            (self.read_marks, self.lease.connection().pulse.bytes_read());
        self.read_marks[1] = read;
        self.has_headers()
            && read - at_last_look >= LEAST_PROGRESS
            && read - at_last_bytes <= 2 * u64::from(LARGEST_FRAME)
    }

    /// The next message, or `None` once the call has succeeded.
    pub fn poll_message(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Bytes>, Failure>> {
        loop {
            if let Some(message) = self.messages.next()? {
                return Poll::Ready(Ok(Some(message)));
            }
            match ready!(self.poll_data(cx))? {
                Some(data) => self.messages.feed(data),
                None => {
                    self.outcome()?;
                    self.messages.finish()?;
                    return Poll::Ready(Ok(None));
                }
            }
        }
    }

    /// Ready once the reply has begun, or has ended without a body. It is then read as usual.
    pub fn poll_begun(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        if self.received == 0
            && let Some(data) = ready!(self.poll_data(cx))?
        {
            self.messages.feed(data);
        }
        Poll::Ready(Ok(()))
    }

    /// A reply with no messages puts its status in the headers.
    pub(super) fn final_metadata(&self) -> &HeaderMap {
        self.trailers.as_ref().unwrap_or(&self.headers)
    }

    /// The status of a reply that has ended.
    pub(super) fn outcome(&mut self) -> Result<(), Failure> {
        let cut = || Err(Failure::in_flight(Cause::Broken, "the stream ended without a status"));
        status::outcome(self.final_metadata())
            .unwrap_or_else(cut)
            .map_err(|failure| self.failed(failure))?;
        self.lease.ending = if self.is_fruitless {
            Ending::Refused
        } else {
            Ending::Succeeded { is_small: self.received <= LARGEST_SMALL_REPLY }
        };
        Ok(())
    }

    /// The next bytes of the body, or `None` once it and the trailers have ended.
    pub(super) fn poll_data(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Option<Bytes>, Failure>> {
        if self.has_ended {
            return Poll::Ready(Ok(None));
        }
        let frame = self.poll_frame(cx);
        self.lease.set_waiting(frame.is_pending());
        let data = ready!(frame).map_err(|failure| self.failed(failure))?;
        let pulse = &self.lease.connection().pulse;
        pulse.note_reply();
        match &data {
            Some(data) => {
                self.read_marks = [pulse.bytes_read(); 2];
                if self.lease.lane() == Lane::Stream {
                    self.pace_scan();
                }
                self.received += data.len();
            }
            None => self.has_ended = true,
        }
        Poll::Ready(Ok(data))
    }

    pub(super) fn poll_headers(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Result<&mut RecvStream, Failure>> {
        Poll::Ready(Ok(match &mut self.body {
            Some(body) => body,
            absent => {
                let (head, body) = ready!(Pin::new(&mut self.response).poll(cx))?.into_parts();
                self.headers = head.headers;
                if head.status != StatusCode::OK {
                    let stated = status::outcome(&self.headers).and_then(Result::err);
                    return Poll::Ready(Err(
                        stated.unwrap_or_else(|| status::from_http(head.status))
                    ));
                }
                absent.insert(body)
            }
        }))
    }

    fn poll_frame(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Bytes>, Failure>> {
        let body = ready!(self.poll_headers(cx))?;
        if let Some(data) = ready!(body.poll_data(cx)).transpose()? {
            // Only now may the server send more, which is what holds it to a slow reader's pace.
            body.flow_control().release_capacity(data.len())?;
            return Poll::Ready(Ok(Some(data)));
        }
        self.trailers = ready!(body.poll_trailers(cx))?;
        Poll::Ready(Ok(None))
    }

    /// Widens the window of a scan that gets through it in about a round trip, since the window
    /// and not the reader or the link is then what holds it back.
    fn pace_scan(&mut self) {
        let connection = self.lease.connection();
        if self.received == 0 {
            self.lease.note_streaming();
        } else if self.received - self.lap.1 < connection.window() as usize {
            return;
        } else if self.lap.0.elapsed() < 3 * connection.round_trip {
            self.lease.widen();
        }
        self.lap = (Instant::now(), self.received);
    }

    #[cold]
    fn failed(&mut self, failure: Failure) -> Failure {
        self.lease.ending = match (failure.cause, failure.status.code()) {
            (Cause::Broken, _) | (_, Code::Unavailable) => Ending::Failed,
            // The server is told the deadline, and may be the first to notice it.
            (_, Code::DeadlineExceeded) => Ending::TimedOut,
            _ => Ending::Refused,
        };
        failure
    }
}
