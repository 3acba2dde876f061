//! An in-memory Bigtable for what `bigtable-entity` sends.
//!
//! It speaks HTTP/2 itself, so that faults can reach streams and connections, and reads and writes
//! messages only with Google's generated types.

mod answer;
mod chunks;
mod connection;
mod filter;
mod mutate;
mod read;
mod schema;
mod store;

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::clock::Clock;
use crate::{Call, Fault, Rpc};
use connection::Handle;
use store::Store;

pub struct Embedded {
    pub shared: Arc<Shared>,
    _listener: AbortOnDropHandle<()>,
}

pub struct Shared {
    pub store: Mutex<Store>,
    pub script: Mutex<Script>,
    /// The open connections that a client has used, which leaves out the inspector's.
    connections: Mutex<HashMap<usize, Arc<Handle>>>,
}

type Rule = Box<dyn FnMut(&Call) -> Option<Fault> + Send>;

/// What the test has asked for.
#[derive(Default)]
pub struct Script {
    pub queued: Vec<(Rpc, Fault)>,
    pub rule: Option<Rule>,
    pub recorded: Option<Vec<Call>>,
}

impl Script {
    fn fault_for(&mut self, call: &Call) -> Option<Fault> {
        if let Some(recorded) = &mut self.recorded {
            recorded.push(call.clone());
        }
        match self.queued.iter().position(|(rpc, _)| *rpc == call.rpc) {
            Some(position) => Some(self.queued.remove(position).1),
            None => self.rule.as_mut()?(call),
        }
    }
}

impl Embedded {
    pub async fn start(clock: Clock) -> io::Result<(Self, SocketAddr)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let shared = Arc::new(Shared {
            store: Mutex::new(Store::new(clock)),
            script: Mutex::default(),
            connections: Mutex::default(),
        });
        let task = AbortOnDropHandle::new(tokio::spawn(listen(listener, shared.clone())));
        Ok((Self { shared, _listener: task }, address))
    }
}

async fn listen(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    for number in 0.. {
        while connections.try_join_next().is_some() {}
        if let Ok((socket, _)) = listener.accept().await {
            connections.spawn(connection::serve(socket, number, shared.clone()));
        }
    }
}

impl Shared {
    pub fn drop_connections(&self) {
        self.connections.lock().values().for_each(|handle| handle.close.notify_one());
    }

    pub fn drain_connections(&self) {
        self.connections.lock().values().for_each(|handle| handle.drain.notify_one());
    }

    pub fn open_connections(&self) -> usize {
        self.connections.lock().len()
    }

    pub fn open_calls(&self) -> usize {
        self.connections.lock().values().map(|handle| handle.open_calls()).sum()
    }
}
