//! A server in a process of its own that stores nothing and answers from canned rows. Google's
//! emulator is slower than either client, and would hide their cost.

mod answers;
mod server;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use bigtable_entity::Client;
use bigtable_entity::credentials::user_account;
use serde::{Deserialize, Serialize};

pub use answers::SLOW_TABLE;
pub use server::serve;

use crate::ours;

/// About as long as one of Google's access tokens.
pub static TOKEN: LazyLock<String> = LazyLock::new(|| "token.Ab3-".repeat(25));

/// Where a replay server listens. It says so on its first line of output.
#[derive(Serialize, Deserialize)]
pub struct Replay {
    pub plain: String,
    tls: String,
    tokens: String,
    /// Sends back the bytes that it gets.
    pub echo: String,
    /// The PEM certificate that signs the TLS listener's.
    pub authority: String,
    /// The server stops when this is dropped and closes its input.
    #[serde(skip)]
    _process: Option<Child>,
}

impl Replay {
    pub fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process =
            command.arg("replay").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.take().context("no output")?).read_line(&mut line)?;
        Ok(Self { _process: Some(process), ..serde_json::from_str(&line)? })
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
        let builder = ours::builder().endpoint(self.tls_url()).root_certificate(&*self.authority);
        Ok(builder.credentials(user_account::Builder::new(account).build()?).connect().await?)
    }
}
