//! A server in a process of its own that stores nothing and answers from canned rows. Google's
//! emulator is slower than either client, and would hide their cost.

mod answers;
mod server;
mod stale;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use bigtable_entity::Client;
use bigtable_entity::credentials::user_account;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

pub use server::serve;

use crate::{INSTANCE, PROJECT};

/// About as long as one of Google's access tokens.
pub static TOKEN: LazyLock<String> = LazyLock::new(|| "token.Ab3-".repeat(25));

/// Where a replay server listens. It says so on its first line of output.
#[derive(Serialize, Deserialize)]
pub struct Replay {
    pub plain: String,
    tls: String,
    tokens: String,
    counter: String,
    /// Sends back the bytes that it gets.
    pub echo: String,
    /// The PEM certificate that signs the TLS listener's.
    pub authority: String,
    /// The server stops when this is dropped and closes its input.
    #[serde(skip)]
    _process: Option<Child>,
}

impl Replay {
    /// Everything that a client sends reaches the server after `round_trip`.
    pub fn start(round_trip: Duration) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process = command
            .args(["replay", &round_trip.as_millis().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.take().context("no output")?).read_line(&mut line)?;
        Ok(Self { _process: Some(process), ..serde_json::from_str(&line)? })
    }

    /// How many requests the server has had.
    pub async fn requests(&self) -> Result<u64> {
        Ok(TcpStream::connect(&self.counter).await?.read_u64().await?)
    }

    pub async fn plain_client(&self) -> Result<Client> {
        Ok(Client::builder(PROJECT, INSTANCE)
            .connections(1)
            .emulator(&self.plain)
            .connect()
            .await?)
    }

    pub fn tls_url(&self) -> String {
        format!("https://{}", self.tls)
    }

    /// A client on the production path: TLS, and a token from Google's credentials library.
    pub async fn tls_client(&self) -> Result<Client> {
        let account = serde_json::json!({
            "type": "authorized_user",
            "client_id": "",
            "client_secret": "",
            "refresh_token": "",
            "token_uri": format!("http://{}", self.tokens),
        });
        let builder = Client::builder(PROJECT, INSTANCE)
            .endpoint(self.tls_url())
            .root_certificate(&*self.authority);
        Ok(builder.credentials(user_account::Builder::new(account).build()?).connect().await?)
    }
}
