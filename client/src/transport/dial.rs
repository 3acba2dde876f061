//! Opens a connection, and warms it before it takes calls.

use std::io;
use std::time::Duration;

use futures::stream::{FuturesUnordered, StreamExt};
use rustls::pki_types::ServerName;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_rustls::TlsConnector;

use super::connection::{Connection, OnChange};
use super::socket::Io;
use super::{Cause, Endpoint, Failure, Outbound, Security};

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const WARM_UP_PATIENCE: Duration = Duration::from_secs(2);
/// How long an attempt has to itself before the next starts beside it, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);

pub async fn dial(endpoint: &Endpoint, on_change: OnChange) -> Result<Connection, Failure> {
    let began = Instant::now();
    let opened = timeout(CONNECT_PATIENCE, open(endpoint, &on_change)).await;
    let silent = |_| io::Error::new(io::ErrorKind::TimedOut, "the server did not answer");
    let mut connection =
        opened.map_err(silent).flatten().map_err(|error| failure(endpoint, error))?;
    connection.round_trip = began.elapsed();

    // A server that does not answer this call may well answer others.
    if let Some(outbound) = &endpoint.warm_up
        && let Ok(Some(took)) =
            timeout(WARM_UP_PATIENCE, warm(endpoint, &connection, outbound)).await
    {
        connection.round_trip = took;
    }
    if connection.is_retired() {
        return Err(failure(endpoint, io::Error::other("the server closed the connection")));
    }
    endpoint.note_reached();
    Ok(connection)
}

fn failure(endpoint: &Endpoint, error: io::Error) -> Failure {
    let unreachable = Cause::Unreachable { ever_reached: endpoint.was_ever_reached() };
    Failure::local(if is_tls(&error) { Cause::Tls } else { unreachable }, error)
}

fn is_tls(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>())
}

async fn open(endpoint: &Endpoint, on_change: &OnChange) -> io::Result<Connection> {
    let address = &endpoint.address;
    #[cfg(unix)]
    if let Some(path) = &address.unix_socket {
        return Connection::open(Box::new(tokio::net::UnixStream::connect(path).await?), on_change)
            .await;
    }
    if let Some(proxy) = &endpoint.proxy {
        return race(&[proxy], |proxy| open_over(proxy.connect(), endpoint, on_change)).await;
    }
    let resolved: Vec<_> = lookup_host((address.host(), address.port)).await?.collect();
    race(&resolved, |address| open_over(TcpStream::connect(address), endpoint, on_change)).await
}

async fn open_over(
    connect: impl Future<Output = io::Result<TcpStream>>,
    endpoint: &Endpoint,
    on_change: &OnChange,
) -> io::Result<Connection> {
    let tcp = connect.await?;
    tcp.set_nodelay(true)?;
    let io: Box<dyn Io> = match &endpoint.security {
        Security::Plaintext => Box::new(tcp),
        Security::Tls { config, .. } => {
            let host = endpoint.address.host().to_owned();
            let name = ServerName::try_from(host).map_err(io::Error::other)?;
            Box::new(TlsConnector::from(config.clone()).connect(name, tcp).await?)
        }
    };
    Connection::open(io, on_change).await
}

/// Gives the first attempt that succeeds. While the earlier ones are silent it starts more, at each
/// target in turn, since one path may be dark where the next is not.
async fn race<T: Copy, C, F>(targets: &[T], start: impl Fn(T) -> F) -> io::Result<C>
where
    F: Future<Output = io::Result<C>>,
{
    let mut attempts = FuturesUnordered::new();
    for (number, &target) in targets.iter().cycle().enumerate() {
        attempts.push(start(target));
        let has_untried = number + 1 < targets.len();
        let repeats = (number + 1).saturating_sub(targets.len()).min(2);
        let next_start = Instant::now() + HEAD_START * (1 << repeats);
        while let Ok(Some(outcome)) = timeout_at(next_start, attempts.next()).await {
            match outcome {
                // This is the cause to report, whatever becomes of the other addresses.
                Err(error) if is_tls(&error) => return Err(error),
                Err(_) if has_untried => break,
                Err(_) if !attempts.is_empty() => {}
                outcome => return outcome,
            }
        }
    }
    Err(io::Error::other("the host name has no address"))
}

/// Makes the call that readies the server's side, and gives how long its answer took.
async fn warm(
    endpoint: &Endpoint,
    connection: &Connection,
    outbound: &Outbound,
) -> Option<Duration> {
    let token = endpoint.token().await.ok()?;
    let sent_at = Instant::now();
    let outbound = Outbound { deadline: Some(sent_at + WARM_UP_PATIENCE), ..outbound.clone() };
    let (request, body) = endpoint.request(outbound, token.as_deref(), sent_at);
    let mut reply = connection.send(request, body, sent_at)?.await.ok()?.into_body();
    let took = sent_at.elapsed();
    // Read to the end, or the server would count the call as cancelled.
    while reply.data().await.is_some_and(|data| data.is_ok()) {}
    Some(took)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    enum Target {
        Dark,
        Refusing,
        Untrusted,
        Working,
    }
    use Target::{Dark, Refusing, Untrusted, Working};

    /// How many milliseconds it takes, and whether it connects.
    async fn dial(targets: &[Target]) -> (u128, bool) {
        let began = Instant::now();
        let outcome = race(targets, |target| async move {
            match target {
                Dark => std::future::pending().await,
                Refusing => Err(io::ErrorKind::ConnectionRefused.into()),
                Untrusted => Err(io::Error::other(rustls::Error::NoCertificatesPresented)),
                Working => Ok(()),
            }
        });
        let is_ok = outcome.await.is_ok();
        (began.elapsed().as_millis(), is_ok)
    }

    #[tokio::test(start_paused = true)]
    async fn each_address_gets_its_turn() {
        assert_eq!(dial(&[Working, Dark]).await, (0, true));
        assert_eq!(dial(&[Dark, Working]).await, (250, true));
        assert_eq!(dial(&[Dark, Refusing, Dark, Working]).await, (500, true));
        assert_eq!(dial(&[Refusing, Refusing]).await, (0, false));
        assert_eq!(dial(&[Untrusted, Dark]).await, (0, false));
        assert_eq!(dial(&[]).await, (0, false));
    }
}
