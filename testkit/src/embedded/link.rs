//! Carries a connection's bytes between its socket and the server, as its [`Link`] allows.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};

use crate::Link;

pub const LARGEST_PACKET: usize = 64 * 1024;
/// Bounds what one direction holds to 64 MiB.
const PACKETS_IN_FLIGHT: usize = 1024;
/// Timers fire on whole milliseconds, and a late one must not lower the rate.
const TIMER_SLACK: Duration = Duration::from_millis(2);

/// Ends when either side has closed, and what it sent has been delivered or lost.
pub async fn relay(
    client: impl AsyncRead + AsyncWrite,
    server: DuplexStream,
    link: watch::Receiver<Link>,
) {
    let (from_client, to_client) = tokio::io::split(client);
    let (from_server, to_server) = tokio::io::split(server);
    let requests = async {
        // The server stops reading when it closes, and its last bytes may still be on their way.
        if carry(from_client, to_server, link.clone(), AtClose::LoseHeldBytes).await.is_err() {
            std::future::pending().await
        }
    };
    tokio::select! {
        () = requests => {}
        _ = carry(from_server, to_client, link.clone(), AtClose::KeepHeldBytes) => {}
    }
}

/// What a black hole does when the sender closes.
#[derive(PartialEq)]
enum AtClose {
    LoseHeldBytes,
    KeepHeldBytes,
}

/// Fails if the receiving side has closed.
async fn carry(
    from: impl AsyncRead + Unpin,
    to: impl AsyncWrite + Unpin,
    link: watch::Receiver<Link>,
    at_close: AtClose,
) -> io::Result<()> {
    let (sender, packets) = mpsc::channel(PACKETS_IN_FLIGHT);
    let mut watched = link.clone();
    let sending = async {
        send(from, sender, &link).await;
        if at_close == AtClose::KeepHeldBytes {
            std::future::pending().await
        }
        let _ = watched.wait_for(|link| link.is_black_hole).await;
    };
    tokio::select! {
        biased;
        () = sending => Ok(()),
        delivered = deliver(packets, to, link.clone()) => delivered,
    }
}

/// Reads at the link's rate, and marks each packet with the time that it arrives.
async fn send(
    mut from: impl AsyncRead + Unpin,
    packets: mpsc::Sender<(Option<Instant>, Bytes)>,
    link: &watch::Receiver<Link>,
) {
    let mut buffer = vec![0; LARGEST_PACKET];
    let mut free_at = Instant::now();
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        let Link { round_trip, bytes_per_second, .. } = *link.borrow();
        // About 10 ms of the rate, so that a slow link trickles.
        let size = bytes_per_second.map_or(length, |rate| (rate / 100).max(1) as usize);
        for packet in buffer[..length].chunks(size) {
            if let Some(rate) = bytes_per_second {
                let takes = Duration::from_secs_f64(packet.len() as f64 / rate as f64);
                free_at = free_at.max(Instant::now() - TIMER_SLACK) + takes;
                if free_at > Instant::now() {
                    sleep_until(free_at).await;
                }
            }
            let arrives = (!round_trip.is_zero()).then(|| Instant::now() + round_trip / 2);
            if packets.send((arrives, Bytes::copy_from_slice(packet))).await.is_err() {
                return;
            }
        }
    }
}

async fn deliver(
    mut packets: mpsc::Receiver<(Option<Instant>, Bytes)>,
    mut to: impl AsyncWrite + Unpin,
    mut link: watch::Receiver<Link>,
) -> io::Result<()> {
    loop {
        let packet = packets.recv().await;
        if let Some((Some(arrives), _)) = packet {
            sleep_until(arrives).await;
        }
        link.wait_for(|link| !link.is_black_hole).await.map_err(io::Error::other)?;
        match packet {
            Some((_, bytes)) => to.write_all(&bytes).await?,
            None => return Ok(()),
        }
    }
}
