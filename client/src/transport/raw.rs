//! Lets tonic's generated client use this transport.

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream;
use http::HeaderMap;
use http::uri::PathAndQuery;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::time::{Instant, timeout_at};
use tonic::Status;
use tonic::body::Body;

use super::{Ask, Call, Channel, Failure, Lane, Outbound, status};

/// The service under [`Client::raw`](crate::Client::raw).
#[derive(Clone)]
pub struct RawChannel {
    pub(crate) channel: Arc<Channel>,
    pub(crate) headers: HeaderMap,
    pub(crate) timeout: Duration,
}

impl RawChannel {
    async fn send(mut self, request: http::Request<Body>) -> Result<http::Response<Body>, Status> {
        let deadline = Instant::now() + self.timeout;
        let (head, body) = request.into_parts();
        // Every Bigtable call sends one message, so there is nothing to stream.
        let body = body.collect().await?.to_bytes();
        let path = head.uri.into_parts().path_and_query.unwrap_or(PathAndQuery::from_static("/"));
        self.headers.extend(head.headers);

        // Any other call may stream its reply, and be left open.
        let is_point = path.path().ends_with("Row");
        let lane = if is_point { Lane::Point } else { Lane::Stream };
        let ask = Ask { lane, deadline, timeout: self.timeout, is_retry: false, avoid: None };
        let told = (!self.headers.contains_key("grpc-timeout")).then_some(deadline);
        let outbound = Outbound { path, headers: self.headers, body, deadline: told };

        let mut call = by(deadline, self.channel.send(ask, outbound)).await?;
        by(deadline, poll_fn(|cx| call.poll_headers(cx).map_ok(drop))).await?;
        let headers = readable_metadata(&call);
        let frames = stream::try_unfold(Some(call), move |call| async move {
            let Some(mut call) = call else { return Ok::<_, Status>(None) };
            Ok(Some(match by(deadline, poll_fn(|cx| call.poll_data(cx))).await? {
                Some(data) => (Frame::data(data), Some(call)),
                None => {
                    // This tells the pool how the call went. Tonic reads the status for itself.
                    let _ = call.outcome();
                    (Frame::trailers(readable_metadata(&call)), None)
                }
            }))
        });
        let mut response = http::Response::new(Body::new(StreamBody::new(frames)));
        *response.headers_mut() = headers;
        Ok(response)
    }
}

async fn by<T>(
    deadline: Instant,
    step: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Status> {
    match timeout_at(deadline, step).await {
        Ok(outcome) => outcome.map_err(|failure| failure.status),
        Err(_) => Err(Status::deadline_exceeded("the client's timeout passed")),
    }
}

fn readable_metadata(call: &Call) -> HeaderMap {
    let mut metadata = call.final_metadata().clone();
    status::drop_unreadable_details(&mut metadata);
    metadata
}

impl tower_service::Service<http::Request<Body>> for RawChannel {
    type Response = http::Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Self::Response, Status>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        Box::pin(self.clone().send(request))
    }
}

impl fmt::Debug for RawChannel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RawChannel")
            .field("address", self.channel.address())
            .finish_non_exhaustive()
    }
}
