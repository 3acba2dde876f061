//! One HTTP/2 connection.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::stream::{FuturesUnordered, StreamExt};
use h2::Reason;
use tokio::io::{AsyncRead, AsyncWrite};

use super::connections::Handle;
use super::{Shared, call, link};

pub async fn serve_client(
    socket: impl AsyncRead + AsyncWrite,
    handle: Arc<Handle>,
    shared: Arc<Shared>,
) {
    let (near, far) = tokio::io::duplex(link::LARGEST_PACKET);
    let serving = async {
        // A connection that breaks is the client's to deal with.
        let _ = serve(near, &handle, &shared).await;
        handle.open_calls.store(0, Ordering::Relaxed);
        pending().await
    };
    tokio::select! {
        biased;
        () = handle.close.notified() => {}
        () = link::relay(socket, far, handle.link.subscribe()) => {}
        () = serving => {}
    }
    shared.connections.lock().open.remove(&handle.number);
}

/// The calls run inside this future, so none is applied after its connection has gone.
pub async fn serve(
    socket: impl AsyncRead + AsyncWrite + Unpin,
    handle: &Arc<Handle>,
    shared: &Arc<Shared>,
) -> Result<(), h2::Error> {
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
        handle.open_calls.store(calls.len(), Ordering::Relaxed);
        tokio::select! {
            biased;
            () = handle.drain.notified() => connection.graceful_shutdown(),
            () = handle.go_away.notified() => {
                calls.clear();
                connection.abrupt_shutdown(Reason::NO_ERROR);
            }
            Some(_) = calls.next() => {}
            accepted = connection.accept() => match accepted.transpose()? {
                Some((request, respond)) => calls.push(call::serve(request, respond, handle, shared)),
                None => return Ok(()),
            },
        }
    }
}
