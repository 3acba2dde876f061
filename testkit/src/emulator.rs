//! Runs Google's emulator.

use std::io::{self, BufRead, BufReader};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::Error;

/// Killed when dropped.
pub struct Emulator(Child);

impl Emulator {
    /// Blocks until the emulator is listening.
    pub fn start() -> Result<(Self, SocketAddr), Error> {
        // Through `gcloud`, the emulator would be a grandchild that outlives a kill.
        let mut command = Command::new(locate().ok_or(Error::EmulatorNotInstalled)?);
        command
            .args(["-host", "127.0.0.1", "-port", "0"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut emulator = Self(command.spawn()?);

        let mut greeting = String::new();
        if let Some(stdout) = &mut emulator.0.stdout {
            BufReader::new(stdout).read_line(&mut greeting)?;
        }
        let address = greeting.split_whitespace().last().and_then(|address| address.parse().ok());
        let address = address.ok_or_else(|| {
            io::Error::other(format!("Google's emulator gave no address, but {greeting:?}"))
        })?;
        Ok((emulator, address))
    }
}

fn locate() -> Option<PathBuf> {
    let in_sdk = || {
        let gcloud = which::which("gcloud").ok()?.canonicalize().ok()?;
        which::which(gcloud.parent()?.parent()?.join("platform/bigtable-emulator/cbtemulator")).ok()
    };
    which::which("cbtemulator").ok().or_else(in_sdk)
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // It may have stopped already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
