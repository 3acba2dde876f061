//! A loopback port that stays ours while nothing listens on it.

use std::future::poll_fn;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::task::Poll;

use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Notify;

const PENDING_CONNECTIONS: u32 = 1024;

pub struct Port {
    pub address: SocketAddr,
    /// Bound but never listening, so that no other program is given the port during an outage.
    _reservation: TcpSocket,
    listener: Mutex<Option<TcpListener>>,
    opened: Notify,
}

impl Port {
    pub fn new() -> io::Result<Self> {
        let reservation = TcpSocket::new_v4()?;
        reservation.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        // Only now, or the system could have chosen a port that another server shares.
        share(&reservation)?;
        let port = Self {
            address: reservation.local_addr()?,
            _reservation: reservation,
            listener: Mutex::default(),
            opened: Notify::new(),
        };
        port.open()?;
        Ok(port)
    }

    pub fn open(&self) -> io::Result<()> {
        let mut listener = self.listener.lock();
        if listener.is_none() {
            let socket = TcpSocket::new_v4()?;
            share(&socket)?;
            socket.bind(self.address)?;
            *listener = Some(socket.listen(PENDING_CONNECTIONS)?);
            self.opened.notify_one();
        }
        Ok(())
    }

    pub fn close(&self) {
        *self.listener.lock() = None;
    }

    pub async fn accept(&self) -> io::Result<TcpStream> {
        loop {
            let accepted = poll_fn(|cx| match &*self.listener.lock() {
                Some(listener) => listener.poll_accept(cx),
                None => Poll::Pending,
            });
            tokio::select! {
                accepted = accepted => {
                    let (socket, _) = accepted?;
                    socket.set_nodelay(true)?;
                    return Ok(socket);
                }
                () = self.opened.notified() => {}
            }
        }
    }
}

fn share(socket: &TcpSocket) -> io::Result<()> {
    #[cfg(unix)]
    socket.set_reuseport(true)?;
    socket.set_reuseaddr(true)
}
