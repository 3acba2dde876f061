//! A test's handle on its server.

mod faults;
mod network;
mod service;

use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use bigtable_entity::{Client, ClientBuilder};
use tokio_util::task::AbortOnDropHandle;

use crate::clock::Clock;
use crate::embedded::{Embedded, Shared};
use crate::emulator::Emulator;
use crate::{Cell, Error, Inspector};

const MILLISECOND: Duration = Duration::from_millis(1);

/// An empty Bigtable instance on a loopback port, which stops when this is dropped.
///
/// The methods that control faults, the network and the service need the embedded server, and fail
/// with [`Error::NeedsEmbedded`] on Google's emulator.
///
/// # Panics
///
/// When it is dropped, if an [injected](Self::inject) fault never fired: the test did not test what
/// it meant to.
pub struct TestServer {
    backend: Backend,
    address: SocketAddr,
    clock: Clock,
    client: Client,
    inspector: Inspector,
    ticker: Option<AbortOnDropHandle<()>>,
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
    /// The zone that the embedded server names in its replies.
    pub const ZONE: &str = crate::ZONE;
    /// The cluster that the embedded server names in its replies.
    pub const CLUSTER: &str = crate::CLUSTER;

    /// Starts the embedded server, on the current Tokio runtime.
    ///
    /// It follows the real service where Google's emulator does not: a row's mutations are atomic,
    /// limits are enforced, and an unknown family or an empty range is an error.
    pub async fn start() -> Result<Self, Error> {
        let clock = Clock::default();
        let embedded = Embedded::start(clock.clone())?;
        let address = embedded.port.address;
        Self::around(Backend::Embedded(embedded), address, clock).await
    }

    /// Starts the embedded server for a test under `#[tokio::test(start_paused = true)]`.
    ///
    /// A paused clock jumps to the next timer whenever a task waits for a socket, so every call
    /// would time out. This server keeps the jumps to a millisecond. Delays, rates and timeouts
    /// then pass in simulated time, in which computing takes none and crossing a socket takes a
    /// millisecond, however slow the machine is.
    pub async fn start_paused() -> Result<Self, Error> {
        let ticker = AbortOnDropHandle::new(tokio::spawn(async {
            loop {
                tokio::time::sleep(MILLISECOND).await;
            }
        }));
        let mut server = Self::start().await?;
        server.ticker = Some(ticker);
        Ok(server)
    }

    /// Starts Google's emulator, found beside `gcloud` or as `cbtemulator` on `PATH`.
    pub async fn emulator() -> Result<Self, Error> {
        let (process, address) =
            tokio::task::spawn_blocking(Emulator::start).await.map_err(io::Error::other)??;
        Self::around(Backend::Emulator { _process: process }, address, Clock::default()).await
    }

    async fn around(backend: Backend, address: SocketAddr, clock: Clock) -> Result<Self, Error> {
        let client = builder(&backend, address, &clock).connect().await?;
        let inspected = match &backend {
            Backend::Embedded(embedded) => embedded.inspector_address,
            Backend::Emulator { .. } => address,
        };
        let inspector = Inspector::new(&inspected.to_string(), Self::PROJECT, Self::INSTANCE)?;
        Ok(Self { backend, address, clock, client, inspector, ticker: None })
    }

    /// A client for this server.
    #[must_use]
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// A builder with this server's address and clock, for a client with connections or settings
    /// of its own.
    pub fn client_builder(&self) -> ClientBuilder {
        builder(&self.backend, self.address, &self.clock)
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

    /// Makes a table as another program would, with families that keep every version.
    pub async fn create_table(
        &self,
        table: &str,
        families: impl IntoIterator<Item: Into<String>>,
    ) -> Result<(), Error> {
        self.inspector.create_table(table, families).await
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

    /// Stops the clock at `time`, which may be in the past.
    ///
    /// History cells take the server's time. The clock of Google's emulator cannot be moved, so once
    /// this one has been, the server's clients date those cells with it instead.
    pub fn set_time(&self, time: SystemTime) {
        self.clock.set(time);
    }

    /// Moves the clock forward, so that the next save leaves a version of its own.
    ///
    /// On Google's emulator this also blocks for a millisecond, for writes that take its own time.
    pub fn advance(&self, by: Duration) {
        self.clock.advance(by);
        if matches!(self.backend, Backend::Emulator { .. }) {
            std::thread::sleep(MILLISECOND);
        }
    }

    fn shared(&self, control: &'static str) -> Result<&Shared, Error> {
        Ok(&self.embedded(control)?.shared)
    }

    fn embedded(&self, control: &'static str) -> Result<&Embedded, Error> {
        match &self.backend {
            Backend::Embedded(embedded) => Ok(embedded),
            Backend::Emulator { .. } => Err(Error::NeedsEmbedded(control)),
        }
    }
}

fn builder(backend: &Backend, address: SocketAddr, clock: &Clock) -> ClientBuilder {
    let (of_client, of_server) = (clock.clone(), clock.clone());
    let builder = Client::builder(TestServer::PROJECT, TestServer::INSTANCE)
        .emulator(address.to_string())
        .clock(move || of_client.now());
    match backend {
        Backend::Embedded(_) => builder,
        Backend::Emulator { .. } => builder.server_clock(move || of_server.if_moved()),
    }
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
