//! Turns settings and the environment into a client.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use google_cloud_auth::credentials::Credentials;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::table::Instance;
use super::{Client, Clock, ServerClock, Shared};
use crate::error::{Error, Result};
use crate::stats::{CallStats, Observer};
use crate::transport::{self, Address, Channel, Endpoint, Security, Tokens};

const EMULATOR_VARIABLE: &str = "BIGTABLE_EMULATOR_HOST";
const MOST_CONNECTIONS: usize = 1000;

/// The settings of a [`Client`], from [`Client::builder`].
#[must_use = "a builder does nothing until `connect` is awaited"]
pub struct ClientBuilder {
    project: String,
    instance: String,
    app_profile: String,
    table_prefix: String,
    connections: usize,
    emulator: Option<String>,
    endpoint: String,
    admin_endpoint: Option<String>,
    credentials: Option<Credentials>,
    root_certificates: Vec<Vec<u8>>,
    observer: Option<Observer>,
    clock: Clock,
    server_clock: Option<ServerClock>,
}

impl ClientBuilder {
    pub(super) fn new(project: String, instance: String) -> Self {
        Self {
            project,
            instance,
            app_profile: String::new(),
            table_prefix: String::new(),
            connections: 8,
            emulator: None,
            endpoint: "bigtable.googleapis.com".into(),
            admin_endpoint: None,
            credentials: None,
            root_certificates: Vec::new(),
            observer: None,
            clock: Box::new(SystemTime::now),
            server_clock: None,
        }
    }

    /// Routes requests through this app profile, not the instance's default one.
    pub fn app_profile(mut self, id: impl Into<String>) -> Self {
        self.app_profile = id.into();
        self
    }

    /// Puts `prefix` before every table's name.
    pub fn table_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.table_prefix = prefix.into();
        self
    }

    /// Opens up to this many connections for each kind of traffic, as load calls for them: single
    /// rows, bulk reads, bulk writes and scans. The default is 8.
    ///
    /// Each carries up to 100 calls at once, and further calls wait their turn. Scans never wait:
    /// when their connections are full, they open more.
    pub fn connections(mut self, count: usize) -> Self {
        self.connections = count;
        self
    }

    /// Talks to the emulator at `host:port` or `unix:///path` in plaintext, and never looks up or
    /// sends credentials.
    ///
    /// This outranks `BIGTABLE_EMULATOR_HOST`, which outranks [`endpoint`](Self::endpoint).
    pub fn emulator(mut self, address: impl Into<String>) -> Self {
        self.emulator = Some(address.into());
        self
    }

    /// Talks to this server over TLS, not to `https://bigtable.googleapis.com`.
    pub fn endpoint(mut self, url: impl Into<String>) -> Self {
        self.endpoint = url.into();
        self
    }

    /// Sends the calls of `ensure_table` and `check_table` to this server.
    ///
    /// The default is the [`endpoint`](Self::endpoint), with a leading `bigtable.` changed to
    /// `bigtableadmin.`.
    pub fn admin_endpoint(mut self, url: impl Into<String>) -> Self {
        self.admin_endpoint = Some(url.into());
        self
    }

    /// Uses these credentials, not Google's default ones.
    pub fn credentials(mut self, credentials: impl Into<Credentials>) -> Self {
        self.credentials = Some(credentials.into());
        self
    }

    /// Trusts the certificate authorities in this PEM text, beside the operating system's.
    pub fn root_certificate(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.root_certificates.push(pem.into());
        self
    }

    /// Calls `observe` when each call to Bigtable has ended or been dropped, with all its attempts.
    ///
    /// A load or save is one call, `modify` is several, and a bulk write is one for each batch.
    /// `observe` runs on the caller's task, so it should be quick.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run() -> bigtable_entity::Result<()> {
    /// let builder = bigtable_entity::Client::builder("my-project", "my-instance").on_call(|stats| {
    ///     println!("{} on {} took {:?}", stats.name, stats.table, stats.elapsed);
    /// });
    /// let client = builder.connect().await?;
    /// # Ok(()) }
    /// ```
    pub fn on_call(mut self, observe: impl Fn(&CallStats) + Send + Sync + 'static) -> Self {
        self.observer = Some(Box::new(observe));
        self
    }

    /// Reads the time for timestamps and expiry from `now`, not from the system. This is for tests.
    pub fn clock(mut self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.clock = Box::new(now);
        self
    }

    /// Stands in for the clock of a server whose own cannot be set. This is for the testkit.
    #[doc(hidden)]
    pub fn server_clock(
        mut self,
        now: impl Fn() -> Option<SystemTime> + Send + Sync + 'static,
    ) -> Self {
        self.server_clock = Some(Box::new(now));
        self
    }

    /// Checks the settings and makes the client. Connections open when they are first needed.
    ///
    /// # Errors
    ///
    /// [`Config`](crate::ErrorKind::Config) if a setting is wrong, or
    /// [`Credentials`](crate::ErrorKind::Credentials) if default credentials are needed and give
    /// no token.
    pub async fn connect(self) -> Result<Client> {
        let instance =
            Instance::new(&self.project, &self.instance, &self.app_profile, &self.table_prefix)?;
        if !(1..=MOST_CONNECTIONS).contains(&self.connections) {
            return Err(Error::config(format!(
                "`connections` must be from 1 to {MOST_CONNECTIONS}"
            )));
        }
        let (data, admin, security) = match self.emulator_address()? {
            Some(address) => (address.clone(), address, Security::Plaintext),
            None => {
                let (data, admin) = self.service_addresses()?;
                (data, admin, self.tls().await?)
            }
        };
        let data = Endpoint::new(data, security.clone(), Some(instance.warm_up()))
            .map_err(Error::config)?;
        let admin = Endpoint::new(admin, security, None).map_err(Error::config)?;
        let shared = Shared {
            instance,
            data: Arc::new(Channel::new(data, self.connections)),
            admin: Channel::new(admin, 1),
            clock: self.clock,
            server_clock: self.server_clock,
            observer: self.observer,
            declared: Default::default(),
            merging: Default::default(),
        };
        Ok(Client {
            shared: Arc::new(shared),
            timeout: None,
            is_batched: false,
            renamed: Arc::default(),
        })
    }

    fn emulator_address(&self) -> Result<Option<Address>> {
        let variable = std::env::var_os(EMULATOR_VARIABLE).unwrap_or_default();
        let variable = variable.to_string_lossy();
        let (setting, text) = match &self.emulator {
            Some(text) => ("the emulator address", text.trim()),
            None if variable.trim().is_empty() => return Ok(None),
            None => (EMULATOR_VARIABLE, variable.trim()),
        };
        // An env file keeps the quotes that a shell would remove.
        let text = text.trim_matches(['"', '\'']);
        let bare = without_scheme(without_scheme(text, "http://"), "grpc://");
        let path = text
            .strip_prefix("unix://")
            .or(text.strip_prefix("unix:").filter(|path| path.contains('/')));
        path.map_or_else(|| Address::parse(bare, None), Address::of_unix_socket).map(Some).map_err(
            |why| {
                Error::config(format!(
                    "{setting} cannot be used: {why}; write it like `localhost:8086`"
                ))
            },
        )
    }

    fn service_addresses(&self) -> Result<(Address, Address)> {
        let data = service_address("endpoint", &self.endpoint)?;
        let admin = match (&self.admin_endpoint, data.to_string().strip_prefix("bigtable.")) {
            (Some(url), _) => service_address("admin_endpoint", url)?,
            (None, Some(rest)) => service_address("endpoint", &format!("bigtableadmin.{rest}"))?,
            (None, None) => data.clone(),
        };
        Ok((data, admin))
    }

    async fn tls(&self) -> Result<Security> {
        let mut roots = Vec::new();
        for pem in &self.root_certificates {
            match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
                Ok(found) if !found.is_empty() => roots.extend(found),
                _ => {
                    return Err(Error::config("`root_certificate` needs certificates in PEM form"));
                }
            }
        }
        let config = transport::tls_config(roots)
            .map_err(|why| Error::config(format!("TLS cannot be set up: {why}")))?;
        let tokens = match &self.credentials {
            Some(credentials) => Tokens::given(credentials.clone()),
            None => Tokens::google_default()
                .await
                .map_err(|failure| Error::no_credentials(failure.status.message()))?,
        };
        Ok(Security::Tls { config, tokens: Arc::new(tokens) })
    }
}

fn service_address(setting: &str, url: &str) -> Result<Address> {
    Address::parse(without_scheme(url.trim(), "https://"), Some(443)).map_err(|why| {
        Error::config(format!(
            "`{setting}` cannot be used: {why}; write it like `https://bigtable.googleapis.com`. \
             A token never travels in plaintext, so for a server without TLS use `emulator`"
        ))
    })
}

fn without_scheme<'a>(url: &'a str, scheme: &str) -> &'a str {
    match url.split_at_checked(scheme.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(scheme) => rest,
        _ => url,
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("project", &self.project)
            .field("instance", &self.instance)
            .finish_non_exhaustive()
    }
}
