//! A test's handle on its server.

use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use bigtable_entity::{Client, ClientBuilder};

use crate::clock::Clock;
use crate::embedded::{Embedded, Shared};
use crate::emulator::Emulator;
use crate::{Call, Cell, Error, Fault, Inspector, Rpc};

/// An empty Bigtable instance on a loopback port, which stops when this is dropped.
///
/// The methods from [`inject`](Self::inject) on control the embedded server, and fail with
/// [`Error::NeedsEmbedded`] on Google's emulator.
pub struct TestServer {
    backend: Backend,
    address: SocketAddr,
    clock: Clock,
    client: Client,
    inspector: Inspector,
}

enum Backend {
    Embedded(Embedded),
    Emulator { _process: Emulator },
}

#[allow(clippy::missing_errors_doc, reason = "`Error` lists the few that there are")]
impl TestServer {
    /// The project that the server's clients use.
    pub const PROJECT: &str = "test-project";
    /// The instance that the server's clients use.
    pub const INSTANCE: &str = "test-instance";

    /// Starts the embedded server, on the current Tokio runtime.
    ///
    /// It follows the real service where Google's emulator does not: a row's mutations are atomic,
    /// limits are enforced, and an unknown family or an empty range is an error.
    pub async fn start() -> Result<Self, Error> {
        let clock = Clock::default();
        let (embedded, address) = Embedded::start(clock.clone()).await?;
        Self::around(Backend::Embedded(embedded), address, clock).await
    }

    /// Starts Google's emulator, found beside `gcloud` or as `cbtemulator` on `PATH`.
    pub async fn emulator() -> Result<Self, Error> {
        let (process, address) =
            tokio::task::spawn_blocking(Emulator::start).await.map_err(io::Error::other)??;
        Self::around(Backend::Emulator { _process: process }, address, Clock::default()).await
    }

    async fn around(backend: Backend, address: SocketAddr, clock: Clock) -> Result<Self, Error> {
        let client = builder(address, clock.clone()).connect().await?;
        let inspector = Inspector::new(&address.to_string(), Self::PROJECT, Self::INSTANCE)?;
        Ok(Self { backend, address, clock, client, inspector })
    }

    /// A client for this server.
    #[must_use]
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// A builder with this server's address and clock, for a client with connections or settings
    /// of its own.
    pub fn client_builder(&self) -> ClientBuilder {
        builder(self.address, self.clock.clone())
    }

    /// Where the server listens, as `BIGTABLE_EMULATOR_HOST` would give it.
    #[must_use]
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Every version of every column in a row, by family, then qualifier, and newest first.
    pub async fn cells(&self, table: &str, row_key: impl AsRef<[u8]>) -> Result<Vec<Cell>, Error> {
        self.inspector.cells(table, row_key).await
    }

    /// The key and the [cells](Self::cells) of every row in a table, in key order.
    pub async fn rows(&self, table: &str) -> Result<Vec<(Vec<u8>, Vec<Cell>)>, Error> {
        self.inspector.rows(table).await
    }

    /// Stores a cell as another program would, and deletes nothing.
    pub async fn put(
        &self,
        table: &str,
        row_key: impl AsRef<[u8]>,
        cell: Cell,
    ) -> Result<(), Error> {
        self.inspector.put(table, row_key, cell).await
    }

    /// The time by the clock of the embedded server and of this server's clients. It follows the
    /// system's until it is set.
    #[must_use]
    pub fn now(&self) -> SystemTime {
        self.clock.now()
    }

    /// Stops the clock at `time`. A client's timestamps never run backwards, so set an earlier time
    /// before the first write.
    pub fn set_time(&self, time: SystemTime) {
        self.clock.set(time);
    }

    /// Moves the clock forward.
    pub fn advance(&self, by: Duration) {
        self.clock.advance(by);
    }

    /// Makes the next call of `rpc` go wrong. Faults for one `rpc` take turns in the order given.
    pub fn inject(&self, rpc: Rpc, fault: impl Into<Fault>) -> Result<(), Error> {
        self.embedded("inject")?.script.lock().queued.push((rpc, fault.into()));
        Ok(())
    }

    /// Asks `rule` about each call that has no injected fault waiting. It replaces any earlier rule.
    pub fn inject_with(
        &self,
        rule: impl FnMut(&Call) -> Option<Fault> + Send + 'static,
    ) -> Result<(), Error> {
        self.embedded("inject_with")?.script.lock().rule = Some(Box::new(rule));
        Ok(())
    }

    /// Starts keeping each call for [`take_calls`](Self::take_calls).
    pub fn record_calls(&self) -> Result<(), Error> {
        self.embedded("record_calls")?.script.lock().recorded.get_or_insert_default();
        Ok(())
    }

    /// The calls since [`record_calls`](Self::record_calls) or since they were last taken.
    pub fn take_calls(&self) -> Result<Vec<Call>, Error> {
        Ok(self
            .embedded("take_calls")?
            .script
            .lock()
            .recorded
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default())
    }

    /// Applies every family's rule now. The embedded server collects at no other time.
    pub fn collect_garbage(&self) -> Result<(), Error> {
        self.embedded("collect_garbage")?.store.lock().collect_garbage();
        Ok(())
    }

    /// From now on refuses conditional writes and increments through this app profile, as one with
    /// multi-cluster routing does. `""` is the default profile.
    pub fn route_multi_cluster(&self, app_profile: &str) -> Result<(), Error> {
        self.embedded("route_multi_cluster")?
            .store
            .lock()
            .multi_cluster_profiles
            .insert(app_profile.into());
        Ok(())
    }

    /// Closes the clients' connections, with any calls on them.
    pub fn drop_connections(&self) -> Result<(), Error> {
        self.embedded("drop_connections")?.drop_connections();
        Ok(())
    }

    /// Sends GOAWAY on the clients' connections, and lets the calls on them finish.
    pub fn drain_connections(&self) -> Result<(), Error> {
        self.embedded("drain_connections")?.drain_connections();
        Ok(())
    }

    /// How many connections have carried a client's call and are still open.
    pub fn open_connections(&self) -> Result<usize, Error> {
        Ok(self.embedded("open_connections")?.open_connections())
    }

    /// How many calls have been neither answered nor cancelled.
    pub fn open_calls(&self) -> Result<usize, Error> {
        Ok(self.embedded("open_calls")?.open_calls())
    }

    fn embedded(&self, control: &'static str) -> Result<&Shared, Error> {
        match &self.backend {
            Backend::Embedded(embedded) => Ok(&embedded.shared),
            Backend::Emulator { .. } => Err(Error::NeedsEmbedded(control)),
        }
    }
}

fn builder(address: SocketAddr, clock: Clock) -> ClientBuilder {
    Client::builder(TestServer::PROJECT, TestServer::INSTANCE)
        .emulator(address.to_string())
        .clock(move || clock.now())
}

impl fmt::Debug for TestServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let embedded = matches!(self.backend, Backend::Embedded(_));
        f.debug_struct("TestServer")
            .field("address", &self.address)
            .field("embedded", &embedded)
            .finish_non_exhaustive()
    }
}
