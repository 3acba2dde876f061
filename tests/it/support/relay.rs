//! A loopback listener that hands each connection to a closure.

use std::net::SocketAddr;

use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::Outcome;

pub struct Relay {
    pub address: SocketAddr,
    _task: AbortOnDropHandle<()>,
}

pub async fn listen<F>(mut serve: impl FnMut(TcpStream) -> F + Send + 'static) -> Outcome<Relay>
where
    F: Future<Output = Outcome> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let task = tokio::spawn(async move {
        let mut connections = JoinSet::new();
        while let Ok((socket, _)) = listener.accept().await {
            connections.spawn(serve(socket));
        }
    });
    Ok(Relay { address, _task: AbortOnDropHandle::new(task) })
}

/// Connects onward, and gives the halves of the near socket and of the far one.
pub async fn bridge(
    near: TcpStream,
    target: SocketAddr,
) -> Outcome<[(OwnedReadHalf, OwnedWriteHalf); 2]> {
    let sockets = [near, TcpStream::connect(target).await?];
    sockets.iter().try_for_each(|socket| socket.set_nodelay(true))?;
    Ok(sockets.map(TcpStream::into_split))
}

/// Accepts connections and never answers.
pub async fn silent() -> Outcome<Relay> {
    listen(|socket| async move {
        let _open = socket;
        std::future::pending().await
    })
    .await
}
