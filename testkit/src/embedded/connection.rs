//! One connection and the calls on it, with the faults that reach streams and sockets.

use std::future::{pending, poll_fn};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures::stream::{FuturesUnordered, StreamExt};
use h2::server::SendResponse;
use h2::{Reason, RecvStream};
use http::HeaderValue;
use http::header::CONTENT_TYPE;
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tonic::Status;

use super::Shared;
use super::answer::answer;
use crate::inspector::EXEMPT;
use crate::{Call, Fault, RawReply, Rpc};

#[derive(Default)]
pub struct Handle {
    number: usize,
    pub close: Notify,
    pub drain: Notify,
    go_away: Notify,
    calls: AtomicUsize,
}

impl Handle {
    pub fn open_calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }
}

pub async fn serve(socket: TcpStream, number: usize, shared: Arc<Shared>) {
    let handle = Arc::new(Handle { number, ..Handle::default() });
    // A connection that breaks is the client's to deal with.
    let _ = run(socket, &handle, &shared).await;
    shared.connections.lock().remove(&number);
}

/// The calls run inside this future, so none is applied after its connection has gone.
async fn run(
    socket: TcpStream,
    handle: &Arc<Handle>,
    shared: &Arc<Shared>,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    socket.set_nodelay(true)?;
    let mut connection = h2::server::Builder::new()
        .max_concurrent_streams(100)
        .initial_window_size(8 << 20)
        .initial_connection_window_size(64 << 20)
        .max_pending_accept_reset_streams(usize::MAX)
        .max_local_error_reset_streams(None)
        .handshake(socket)
        .await?;
    let mut calls = FuturesUnordered::new();
    loop {
        handle.calls.store(calls.len(), Ordering::Relaxed);
        tokio::select! {
            biased;
            () = handle.close.notified() => return Ok(()),
            () = handle.drain.notified() => connection.graceful_shutdown(),
            () = handle.go_away.notified() => {
                calls.clear();
                connection.abrupt_shutdown(Reason::NO_ERROR);
            }
            Some(_) = calls.next() => {}
            accepted = connection.accept() => match accepted.transpose()? {
                Some((request, respond)) => calls.push(serve_call(request, respond, handle, shared)),
                None => return Ok(()),
            },
        }
    }
}

async fn serve_call(
    request: http::Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
    handle: &Arc<Handle>,
    shared: &Arc<Shared>,
) -> Result<(), h2::Error> {
    let (head, mut body) = request.into_parts();
    let mut bytes = Vec::new();
    while let Some(data) = body.data().await.transpose()? {
        body.flow_control().release_capacity(data.len())?;
        bytes.extend_from_slice(&data);
    }
    let (Some(rpc), Some(message)) = (Rpc::from_path(head.uri.path()), bytes.get(5..)) else {
        return send(
            respond,
            RawReply::grpc(
                [],
                &Status::unimplemented("the embedded server does not have this call"),
            ),
        );
    };
    let call = Call {
        rpc,
        headers: head.headers,
        message: Bytes::copy_from_slice(message),
        connection: handle.number,
    };

    let mut fault = None;
    if !call.headers.contains_key(EXEMPT) {
        shared.connections.lock().insert(handle.number, handle.clone());
        fault = shared.script.lock().fault_for(&call);
    }
    let reason = match fault {
        Some(Fault::Fail(code)) => {
            return send(respond, RawReply::grpc([], &Status::new(code, "an injected fault")));
        }
        Some(Fault::FailWith(status)) => return send(respond, RawReply::grpc([], &status)),
        Some(Fault::Reply(reply)) => return send(respond, *reply),
        Some(Fault::Stall) => return poll_fn(|cx| respond.poll_reset(cx)).await.map(drop),
        Some(Fault::DropConnection) => return end_with(&handle.close).await,
        Some(Fault::GoAway) => return end_with(&handle.go_away).await,
        Some(Fault::Hold(gate)) => {
            let shared = shared.clone();
            let held = tokio::spawn(async move {
                gate.0.cancelled().await;
                answer(&shared.store, &call, None)
            });
            return tokio::select! {
                Ok(reply) = held => send(respond, reply),
                reset = poll_fn(|cx| respond.poll_reset(cx)) => reset.map(drop),
            };
        }
        Some(Fault::LoseReply) => {
            answer(&shared.store, &call, None);
            Reason::INTERNAL_ERROR
        }
        Some(Fault::ResetStream) => Reason::INTERNAL_ERROR,
        Some(Fault::RefuseStream) => Reason::REFUSED_STREAM,
        shaping => return send(respond, answer(&shared.store, &call, shaping.as_ref())),
    };
    respond.send_reset(reason);
    Ok(())
}

async fn end_with(signal: &Notify) -> Result<(), h2::Error> {
    signal.notify_one();
    pending().await
}

fn send(mut respond: SendResponse<Bytes>, reply: RawReply) -> Result<(), h2::Error> {
    let mut response = http::Response::new(());
    *response.status_mut() = reply.status;
    *response.headers_mut() = reply.headers;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    let headers_only = reply.data.is_empty() && reply.trailers.is_none();
    let mut stream = respond.send_response(response, headers_only)?;
    for data in reply.data {
        stream.send_data(data, false)?;
    }
    match reply.trailers {
        Some(trailers) => stream.send_trailers(trailers),
        None if headers_only => Ok(()),
        None => stream.send_data(Bytes::new(), true),
    }
}
