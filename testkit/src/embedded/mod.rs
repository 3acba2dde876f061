//! An in-memory Bigtable for what `bigtable-entity` sends.
//!
//! It speaks HTTP/2 itself, so that faults can reach streams and connections, and reads and writes
//! messages only with Google's generated types.

mod answer;
mod call;
mod chunks;
mod connection;
mod connections;
mod filter;
mod link;
mod mutate;
mod pattern;
mod port;
mod queue;
mod read;
mod row_set;
mod schema;
mod script;
mod store;
mod write;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::JoinSet;

use crate::Capacity;
use crate::clock::Clock;
use connections::Connections;
use port::Port;
pub use queue::Queue;
use script::Script;
use store::Store;

pub struct Embedded {
    pub shared: Arc<Shared>,
    pub port: Arc<Port>,
    /// A second port, so that a test can see what is stored whatever it has done to the network.
    pub inspector_address: SocketAddr,
    listeners: Mutex<JoinSet<()>>,
}

pub struct Shared {
    pub store: Mutex<Store>,
    pub script: Mutex<Script>,
    pub queue: Mutex<Queue>,
    pub connections: Mutex<Connections>,
}

impl Embedded {
    pub fn start(clock: Clock) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            store: Mutex::new(Store::new(clock)),
            script: Mutex::default(),
            queue: Mutex::new(Queue::new(Capacity::UNLIMITED)),
            connections: Mutex::default(),
        });
        let (port, inspector_port) = (Arc::new(Port::new()?), Port::new()?);
        let inspector_address = inspector_port.address;

        let mut listeners = JoinSet::new();
        listeners.spawn(listen_for_inspector(inspector_port, shared.clone()));
        listeners.spawn(listen(port.clone(), shared.clone()));
        Ok(Self { shared, port, inspector_address, listeners: Mutex::new(listeners) })
    }

    #[cfg(unix)]
    pub fn listen_on_unix_socket(&self, path: &std::path::Path) -> io::Result<()> {
        let (listener, shared) = (tokio::net::UnixListener::bind(path)?, self.shared.clone());
        self.listeners.lock().spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                admit(socket, &shared, &mut connections);
            }
        });
        Ok(())
    }
}

async fn listen(port: Arc<Port>, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        if let Ok(socket) = port.accept().await {
            admit(socket, &shared, &mut connections);
        }
    }
}

fn admit(
    socket: impl AsyncRead + AsyncWrite + Send + 'static,
    shared: &Arc<Shared>,
    connections: &mut JoinSet<()>,
) {
    while connections.try_join_next().is_some() {}
    if let Some(handle) = shared.connections.lock().admit() {
        connections.spawn(connection::serve_client(socket, handle, shared.clone()));
    }
}

async fn listen_for_inspector(port: Port, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        if let Ok(socket) = port.accept().await {
            let shared = shared.clone();
            connections
                .spawn(async move { connection::serve(socket, &Arc::default(), &shared).await });
        }
    }
}
