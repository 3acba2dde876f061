//! Turns settings and the environment into a client.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use google_cloud_auth::credentials::{self, Credentials};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::time::timeout;

use super::table::Instance;
use super::{Client, Clock, ServerClock, Shared};
use crate::call::{DEFAULT_TIMEOUT, no_credentials};
use crate::error::{Error, Result};
use crate::transport::{self, Address, Channel, Endpoint, Security};

const EMULATOR_VARIABLE: &str = "BIGTABLE_EMULATOR_HOST";
const MOST_CONNECTIONS: usize = 1000;
const SCOPES: [&str; 3] = [
    "https://www.googleapis.com/auth/bigtable.data",
    "https://www.googleapis.com/auth/bigtable.admin.table",
    "https://www.googleapis.com/auth/cloud-platform",
];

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

    /// Opens at most this many connections for data, as load calls for them. The default is 8.
    ///
    /// Each carries up to 100 calls at once, and further calls wait their turn.
    pub fn connections(mut self, count: usize) -> Self {
        self.connections = count;
        self
    }

    /// Talks to the emulator at `host:port` in plaintext, and never looks up or sends credentials.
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
        let data = Endpoint { address: data, security: security.clone() };
        let shared = Shared {
            instance,
            data: Arc::new(Channel::new(data, self.connections)),
            admin: Channel::new(Endpoint { address: admin, security }, 1),
            clock: self.clock,
            server_clock: self.server_clock,
            budget: Default::default(),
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
        Address::parse(bare, None).map(Some).map_err(|why| {
            Error::config(format!(
                "{setting} cannot be used: {why}; write it like `localhost:8086`"
            ))
        })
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
        let config = transport::tls_config(roots).map_err(|error| {
            Error::config(format!(
                "TLS cannot be set up: {error}; install the system's CA certificates"
            ))
        })?;
        let credentials = match &self.credentials {
            Some(credentials) => credentials.clone(),
            None => default_credentials().await?,
        };
        Ok(Security::Tls { config, credentials })
    }
}

/// With no credentials file, Google's library assumes a metadata server. Only asking for a token
/// shows whether there is one, and start-up is the time to learn that.
async fn default_credentials() -> Result<Credentials> {
    let credentials = credentials::Builder::default().with_scopes(SCOPES).build();
    // A parser's own message may quote the file.
    let credentials = credentials.map_err(|error| match error.is_loading() {
        true => no_credentials("the credentials file cannot be read"),
        false => {
            no_credentials("the credentials file is not in a form that Google's library knows")
        }
    })?;
    match timeout(DEFAULT_TIMEOUT, transport::token(&credentials)).await {
        Ok(Ok(_)) => Ok(credentials),
        Ok(Err(failure)) => Err(no_credentials(failure.status.message())),
        Err(_) => Err(no_credentials("no token came in time")),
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
