//! The receiving side of one call.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use h2::RecvStream;
use h2::client::ResponseFuture;
use http::{HeaderMap, StatusCode};

use super::pool::Lease;
use super::{Cause, Failure, status};
use crate::wire::Deframer;

/// Dropping it cancels the call.
pub struct Call {
    response: ResponseFuture,
    body: Option<RecvStream>,
    messages: Deframer,
    headers: HeaderMap,
    trailers: Option<HeaderMap>,
    _lease: Lease,
}

impl Call {
    pub(super) fn new(response: ResponseFuture, lease: Lease) -> Self {
        let (messages, headers) = Default::default();
        Self { response, body: None, messages, headers, trailers: None, _lease: lease }
    }

    /// The headers and trailers that have come so far, in that order.
    pub fn metadata(&self) -> impl Iterator<Item = &HeaderMap> {
        std::iter::once(&self.headers).chain(&self.trailers)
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
                    let cut =
                        || Failure::in_flight(Cause::Broken, "the stream ended without a status");
                    status::outcome(self.final_metadata()).ok_or_else(cut)??;
                    self.messages.finish()?;
                    return Poll::Ready(Ok(None));
                }
            }
        }
    }

    /// A reply with no messages puts its status in the headers.
    pub(super) fn final_metadata(&self) -> &HeaderMap {
        self.trailers.as_ref().unwrap_or(&self.headers)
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

    /// The next bytes of the body, or `None` once it and the trailers have ended.
    pub(super) fn poll_data(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Option<Bytes>, Failure>> {
        let body = ready!(self.poll_headers(cx))?;
        if let Some(data) = ready!(body.poll_data(cx)).transpose()? {
            // Only now may the server send more, which is what holds it to a slow consumer's pace.
            body.flow_control().release_capacity(data.len())?;
            return Poll::Ready(Ok(Some(data)));
        }
        self.trailers = ready!(body.poll_trailers(cx))?;
        Poll::Ready(Ok(None))
    }
}
