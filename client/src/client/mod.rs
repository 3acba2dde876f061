//! The client and its tables: settings, names and headers.

mod builder;
mod headers;
mod table;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::RwLock;

pub use builder::ClientBuilder;
pub(crate) use headers::keep_cookies;
pub use table::{Table, now, server_now};

use crate::error::Result;
use crate::stats::Observer;
use crate::transport::Channel;
use table::Names;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// The default for sampling keys, for changing a table, and for a scan to make progress.
pub(crate) const LONG_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// Keeps deadlines from overflowing.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

type Clock = Box<dyn Fn() -> SystemTime + Send + Sync>;
type ServerClock = Box<dyn Fn() -> Option<SystemTime> + Send + Sync>;

/// A pool of connections to one Bigtable instance.
///
/// Make one and clone it: clones are cheap and share the connections, which close when the last
/// clone, and the last operation started from one, is dropped.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    timeout: Option<Duration>,
    pub(crate) is_batched: bool,
    renamed: Arc<BTreeMap<TypeId, Result<Arc<Names>>>>,
}

pub(crate) struct Shared {
    instance: table::Instance,
    data: Arc<Channel>,
    admin: Channel,
    clock: Clock,
    server_clock: Option<ServerClock>,
    pub observer: Option<Observer>,
    pub merging: crate::batched::Merging,
    declared: RwLock<BTreeMap<&'static str, Arc<Names>>>,
}

impl Client {
    /// Makes a client with Google's default credentials, or for the emulator at
    /// `BIGTABLE_EMULATOR_HOST` if that is set.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # use bigtable_entity::Client;
    /// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
    /// let client = Client::connect("my-project", "my-instance").await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`ClientBuilder::connect`].
    pub async fn connect(project: impl Into<String>, instance: impl Into<String>) -> Result<Self> {
        Self::builder(project, instance).connect().await
    }

    /// Starts a client with settings of its own.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # use bigtable_entity::Client;
    /// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
    /// let builder = Client::builder("my-project", "my-instance").app_profile("serving");
    /// let client = builder.connect().await?;
    /// # Ok(()) }
    /// ```
    pub fn builder(project: impl Into<String>, instance: impl Into<String>) -> ClientBuilder {
        ClientBuilder::new(project.into(), instance.into())
    }

    /// A clone whose operations give up after `timeout`, retries included. The default is 60 s.
    ///
    /// Bulk calls allow this long for each batch. A scan's stream allows it for each wait for
    /// progress. There, and for `ensure_table` and sampling keys, the default is 5 minutes.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # use bigtable_entity::Client;
    /// # async fn run(client: Client) -> Result<(), Box<dyn std::error::Error>> {
    /// let hurried = client.with_timeout(std::time::Duration::from_millis(500));
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout.min(LONGEST_TIMEOUT)), ..self.clone() }
    }

    /// A clone that keeps `E` in `table`, not in the table that `E` declares.
    ///
    /// The client's [table prefix](ClientBuilder::table_prefix) still applies. If the name is not
    /// valid, operations on `E` say so.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # use bigtable_entity::Client;
    /// # async fn run(client: Client) -> Result<(), Box<dyn std::error::Error>> {
    /// # struct User;
    /// let migrated = client.with_table::<User>("users-v2");
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn with_table<E: 'static>(&self, table: impl AsRef<str>) -> Self {
        let mut client = self.clone();
        let names = self.shared.instance.table(table.as_ref());
        Arc::make_mut(&mut client.renamed).insert(TypeId::of::<E>(), names);
        client
    }

    /// A table, for calls on rows without a struct. The client's
    /// [table prefix](ClientBuilder::table_prefix) and timeout apply, and nothing is sent yet.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(client: bigtable_entity::Client) -> bigtable_entity::Result<()> {
    /// let row = client.table("events")?.read_row("device#7", None).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Config`](crate::ErrorKind::Config) if the name is not valid.
    pub fn table(&self, name: impl AsRef<str>) -> Result<Table> {
        Ok(self.table_named(self.shared.instance.table(name.as_ref())?))
    }

    /// A table with no name, for calls about the whole instance.
    pub(crate) fn no_table(&self) -> Table {
        self.table_named(Arc::default())
    }

    pub(crate) fn table_prefix(&self) -> &str {
        &self.shared.instance.table_prefix
    }

    fn table_named(&self, names: Arc<Names>) -> Table {
        Table {
            shared: self.shared.clone(),
            names,
            timeout: self.timeout,
            is_batched: self.is_batched,
        }
    }

    /// Google's generated client, on this client's connections, credentials and timeout.
    ///
    /// It does not retry. Each request needs its own table name, app profile and
    /// `x-goog-request-params` header. Its types change with tonic's releases.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # use bigtable_entity::Client;
    /// # async fn run(client: Client) -> Result<(), Box<dyn std::error::Error>> {
    /// let name = "projects/my-project/instances/my-instance".into();
    /// let request = bigtable_entity::raw::v2::PingAndWarmRequest { name, ..Default::default() };
    /// client.raw().ping_and_warm(request).await?;
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "unstable-raw")]
    #[must_use]
    pub fn raw(&self) -> crate::raw::v2::bigtable_client::BigtableClient<crate::raw::RawChannel> {
        let channel = crate::raw::RawChannel {
            channel: self.shared.data.clone(),
            headers: headers::common(),
            timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT),
        };
        crate::raw::v2::bigtable_client::BigtableClient::new(channel)
            .max_decoding_message_size(crate::wire::LARGEST_MESSAGE)
    }
}

/// The table that holds the entity type `E`, which declares the name `declared`.
pub fn table_of<E: 'static>(client: &Client, declared: &'static str) -> Result<Table> {
    let names = match client.renamed.get(&TypeId::of::<E>()) {
        Some(renamed) => renamed.clone()?,
        None => client.shared.declared_table(declared)?,
    };
    Ok(client.table_named(names))
}

impl Shared {
    fn declared_table(&self, declared: &'static str) -> Result<Arc<Names>> {
        if let Some(names) = self.declared.read().get(declared) {
            return Ok(names.clone());
        }
        let names = self.instance.table(declared)?;
        self.declared.write().insert(declared, names.clone());
        Ok(names)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("instance", &self.shared.instance.name)
            .field("address", &format_args!("{}", self.shared.data.address()))
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
