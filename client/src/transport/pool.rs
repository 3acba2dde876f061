//! Spreads calls over connections, which are opened and replaced as they are needed.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use h2::client::ResponseFuture;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::connection::{Connection, MAX_STREAMS};
use super::{Cause, Endpoint, Failure};

/// Calls on one connection share writes, so each takes this many before the next is used. Google
/// advises 10 to 50.
const COMFORTABLE_LOAD: usize = 16;
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);

type Dial = Shared<BoxFuture<'static, Result<Arc<Connection>, Failure>>>;

#[derive(Default)]
struct Slot {
    load: AtomicUsize,
    dial: Mutex<Option<Dial>>,
}

pub struct Pool {
    endpoint: Arc<Endpoint>,
    slots: Vec<Arc<Slot>>,
    streams: Arc<Semaphore>,
    ever_reached: Arc<AtomicBool>,
}

/// One call's share of a slot.
struct Claim {
    slot: Arc<Slot>,
    _stream: Option<OwnedSemaphorePermit>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.slot.load.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Keeps a connection open for one call, even after the pool has replaced it.
pub struct Lease {
    connection: Arc<Connection>,
    _claim: Claim,
}

impl Lease {
    pub fn send(&self, request: http::Request<()>, body: Bytes) -> Result<ResponseFuture, Failure> {
        self.connection.send(request, body)
    }
}

impl Pool {
    pub fn new(endpoint: Arc<Endpoint>, connections: usize) -> Self {
        Self {
            endpoint,
            slots: (0..connections).map(|_| Arc::default()).collect(),
            streams: Arc::new(Semaphore::new(connections * MAX_STREAMS)),
            ever_reached: Arc::default(),
        }
    }

    pub async fn lease(&self) -> Result<Lease, Failure> {
        // Acquiring fails only on a closed semaphore, and this one is never closed.
        let stream = self.streams.clone().acquire_owned().await.ok();
        let claim = Claim { slot: self.claim_slot().clone(), _stream: stream };
        let dial = {
            let mut dial = claim.slot.dial.lock();
            match dial.as_ref().map(|dial| (dial, dial.peek())) {
                Some((_, Some(Ok(connection)))) if connection.is_usable() => {
                    let connection = connection.clone();
                    drop(dial);
                    return Ok(Lease { connection, _claim: claim });
                }
                Some((unfinished, None)) => unfinished.clone(),
                _ => dial.insert(self.dial()).clone(),
            }
        };
        Ok(Lease { connection: dial.await?, _claim: claim })
    }

    fn claim_slot(&self) -> &Arc<Slot> {
        let load = |slot: &&Arc<Slot>| slot.load.load(Ordering::Relaxed);
        loop {
            let comfortable = self.slots.iter().find(|slot| load(slot) < COMFORTABLE_LOAD);
            let slot = comfortable.or_else(|| self.slots.iter().min_by_key(load));
            let slot = slot.expect("a pool has at least one slot");
            // The caller's permit means that some slot has room, but another call may take this one.
            let claim = |load| (load < MAX_STREAMS).then_some(load + 1);
            if slot.load.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).is_ok() {
                return slot;
            }
        }
    }

    /// Connects on a task of its own. Otherwise calls with deadlines shorter than a handshake
    /// would each abandon it, and none would ever get through.
    fn dial(&self) -> Dial {
        let (endpoint, ever_reached) = (self.endpoint.clone(), self.ever_reached.clone());
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            timeout(CONNECT_PATIENCE, Connection::open(&endpoint)).await?
        }));
        async move {
            match task.await.unwrap_or_else(|stopped| Err(io::Error::other(stopped))) {
                Ok(connection) => {
                    ever_reached.store(true, Ordering::Relaxed);
                    Ok(Arc::new(connection))
                }
                Err(error) if error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                    Err(Failure::local(Cause::Tls, error))
                }
                Err(error) => {
                    let ever_reached = ever_reached.load(Ordering::Relaxed);
                    Err(Failure::local(Cause::Unreachable { ever_reached }, error))
                }
            }
        }
        .boxed()
        .shared()
    }
}
