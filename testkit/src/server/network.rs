//! Controls for the connections between clients and the server.

use std::sync::atomic::Ordering;

use super::TestServer;
use crate::{Error, Link, Outage};

#[allow(clippy::missing_errors_doc, reason = "`Error` lists the few that there are")]
impl TestServer {
    /// Puts every connection, open or yet to come, on this link.
    pub fn set_link(&self, link: Link) -> Result<(), Error> {
        let mut connections = self.shared("set_link")?.connections.lock();
        connections.link_of_new = link;
        connections.open.values().for_each(|handle| handle.link.send_modify(|old| *old = link));
        Ok(())
    }

    /// Puts one open connection on this link. Its number is the one in a [`Call`](crate::Call).
    pub fn set_link_of(&self, connection: usize, link: Link) -> Result<(), Error> {
        let connections = self.shared("set_link_of")?.connections.lock();
        let handle =
            connections.open.get(&connection).ok_or(Error::NoSuchConnection(connection))?;
        handle.link.send_modify(|old| *old = link);
        Ok(())
    }

    /// Puts the connections that are opened from now on, and no others, on this link.
    pub fn set_link_of_new(&self, link: Link) -> Result<(), Error> {
        self.shared("set_link_of_new")?.connections.lock().link_of_new = link;
        Ok(())
    }

    /// Closes the clients' connections, and takes no more until [`end_outage`](Self::end_outage).
    pub fn begin_outage(&self, outage: Outage) -> Result<(), Error> {
        let embedded = self.embedded("begin_outage")?;
        let mut connections = embedded.shared.connections.lock();
        connections.is_down = true;
        connections.close_all();
        match outage {
            Outage::Refuse => embedded.port.close(),
            Outage::Drop => embedded.port.open()?,
        }
        Ok(())
    }

    /// Brings the server back at the same address, with its data.
    pub fn end_outage(&self) -> Result<(), Error> {
        let embedded = self.embedded("end_outage")?;
        embedded.shared.connections.lock().is_down = false;
        Ok(embedded.port.open()?)
    }

    /// Also listens on a new Unix socket at `path`. The caller removes the file.
    #[cfg(unix)]
    pub fn listen_on_unix_socket(&self, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
        Ok(self.embedded("listen_on_unix_socket")?.listen_on_unix_socket(path.as_ref())?)
    }

    /// Closes the clients' connections, with any calls on them.
    pub fn drop_connections(&self) -> Result<(), Error> {
        self.shared("drop_connections")?.connections.lock().close_all();
        Ok(())
    }

    /// Sends GOAWAY on the clients' connections, and lets the calls on them finish.
    pub fn drain_connections(&self) -> Result<(), Error> {
        let connections = self.shared("drain_connections")?.connections.lock();
        connections.open.values().for_each(|handle| handle.drain.notify_one());
        Ok(())
    }

    /// The numbers of the open connections, used or not, oldest first.
    pub fn connections(&self) -> Result<Vec<usize>, Error> {
        Ok(self.shared("connections")?.connections.lock().open.keys().copied().collect())
    }

    /// How many connections have been accepted so far, with those that an outage dropped.
    pub fn accepted_connections(&self) -> Result<usize, Error> {
        Ok(self.shared("accepted_connections")?.connections.lock().accepted)
    }

    /// How many connections have carried a client's call, other than a ping, and are still open.
    pub fn open_connections(&self) -> Result<usize, Error> {
        let connections = self.shared("open_connections")?.connections.lock();
        Ok(connections
            .open
            .values()
            .filter(|handle| handle.is_used.load(Ordering::Relaxed))
            .count())
    }

    /// How many calls have been neither answered nor cancelled.
    pub fn open_calls(&self) -> Result<usize, Error> {
        let connections = self.shared("open_calls")?.connections.lock();
        Ok(connections.open.values().map(|handle| handle.open_calls.load(Ordering::Relaxed)).sum())
    }
}
