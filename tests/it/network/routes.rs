//! Ways to a server other than a direct TCP connection.

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use super::*;
use crate::support::process::{argument, rerun};
use crate::support::tls::{Authority, Tokens};

#[cfg(unix)]
#[tokio::test]
async fn an_emulator_can_be_on_a_unix_socket() -> Outcome {
    let (server, _) = watched::<User>().await?;
    let path = std::env::temp_dir().join(format!("bigtable-entity-{}.sock", std::process::id()));
    server.listen_on_unix_socket(&path)?;
    for scheme in ["unix://", "unix:"] {
        let address = format!("{scheme}{}", path.display());
        let client = server.client_builder().emulator(address).connect().await?;
        User::check_table(&client).await?;
        assert_eq!(User::load(&client, "ada").await?, None);
    }
    drop(std::fs::remove_file(path));
    Ok(())
}

/// Saves a user through the endpoint and authority that the parent process named.
async fn save_in_child(argument: &str) -> Outcome {
    let [expected, endpoint, pem] = argument.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        return Err("no endpoint".into());
    };
    let tokens = Tokens::start(9, 200).await?;
    let builder = Client::builder(TestServer::PROJECT, TestServer::INSTANCE).endpoint(endpoint);
    let client = builder.root_certificate(pem).credentials(tokens.credentials()?).connect().await;
    if expected == "refused" {
        let error = fails(client, ErrorKind::Config, &["HTTPS_PROXY", "NO_PROXY"]);
        assert!(!full_text(&error).contains("secret"));
        return Ok(());
    }
    Ok(user("ada", "a").save(&client?).await?)
}

#[tokio::test]
async fn https_proxy_is_used_unless_no_proxy_lists_the_server() -> Outcome {
    if let Some(argument) = argument() {
        return save_in_child(&argument).await;
    }
    let ((server, _), authority) = (watched::<User>().await?, Authority::new());
    let front = authority.front(&server, "127.0.0.1").await?;
    let (target, asked) = (front.address, Arc::new(Mutex::new(Vec::new())));
    let log = asked.clone();
    let proxy = relay::listen(move |mut near| {
        let log = log.clone();
        async move {
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                head.push(near.read_u8().await?);
            }
            log.lock().push(String::from_utf8(head)?);
            near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
            tokio::io::copy_bidirectional(&mut near, &mut TcpStream::connect(target).await?)
                .await?;
            Ok(())
        }
    });
    let proxy = proxy.await?;
    // Nothing listens here, so only the proxy can make it work.
    let closed = TcpSocket::new_v4()?;
    closed.bind("127.0.0.1:0".parse()?)?;
    let behind_proxy = closed.local_addr()?;

    let (http, socks) = (
        format!("http://me:secret@{}", proxy.address),
        format!("socks5://me:secret@{}", proxy.address),
    );
    for (expected, endpoint, https_proxy, no_proxy) in [
        ("saved", behind_proxy, &http, ""),
        ("saved", front.address, &socks, "other.test, 127.0.0.1"),
        ("refused", front.address, &socks, ""),
    ] {
        let variables = [("HTTPS_PROXY", &https_proxy[..]), ("NO_PROXY", no_proxy)];
        rerun(&format!("{expected} {endpoint} {}", authority.pem()), &variables).await?;
    }
    let asked = asked.lock().clone();
    let is_ours = |head: &String| {
        head.starts_with(&format!("CONNECT {behind_proxy} ")) && head.contains("Basic bWU6c2VjcmV0")
    };
    assert!(!asked.is_empty() && asked.iter().all(is_ours), "{asked:?}");
    assert_eq!(server.take_calls()?.len(), 2);
    Ok(())
}
