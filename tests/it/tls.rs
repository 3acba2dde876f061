//! The production path on loopback: TLS under a test authority, and tokens from a local endpoint.

use std::time::Duration;

use crate::support::process::in_own_process;
use crate::support::relay::Relay;
use crate::support::tls::{Authority, Tokens, bearers, builder};
use crate::support::*;

/// A watched server, its TLS front, and a client that reaches it with these tokens.
async fn behind_tls(tokens: &Tokens) -> Outcome<(TestServer, Relay, Client)> {
    let ((server, _), authority) = (watched::<User>().await?, Authority::new());
    let front = authority.front(&server, "127.0.0.1").await?;
    let client =
        builder(&front, authority.pem()).credentials(tokens.credentials()?).connect().await?;
    Ok((server, front, client))
}

#[tokio::test]
async fn tokens_are_sent_and_renewed_before_they_expire() -> Outcome {
    in_own_process!();
    let ((server, _), authority, tokens) =
        (watched::<User>().await?, Authority::new(), Tokens::start(2, 200).await?);
    let front = authority.front(&server, "127.0.0.1").await?;
    let client =
        builder(&front, authority.pem()).credentials(tokens.credentials()?).connect().await?;
    Blob::ensure_table(&client).await?;
    let blob = Blob { key: b"k".into(), data: vec![7; 3 << 20] };
    blob.save(&client).await?;
    assert!(Blob::load(&client, "k").await? == Some(blob));
    assert_eq!((bearers(&server)?, tokens.asked()), (vec!["Bearer secret-1".into()], 1));
    assert!(
        !format!(
            "{client:?} {:?}",
            builder(&front, authority.pem()).credentials(tokens.credentials()?)
        )
        .contains("secret")
    );

    skip_time(Duration::from_secs(58 * 60)).await;
    for round in 0.. {
        Blob::exists(&client, "k").await?;
        if bearers(&server)? == ["Bearer secret-2"] {
            break;
        }
        assert!(round < 2000, "the token was not renewed");
        tokio::time::sleep(millis(5)).await;
    }
    Ok(())
}

#[tokio::test]
async fn a_call_dropped_during_a_refresh_harms_no_later_call() -> Outcome {
    in_own_process!();
    let tokens = Tokens::start(0, 200).await?;
    let (server, _front, client) = behind_tls(&tokens).await?;

    for fetch in 1..=2 {
        let dropped = tokio::spawn(User::load(&client, "ada"));
        eventually("a token is asked for", || Ok(tokens.asked() == fetch)).await?;
        dropped.abort();
        fails(
            user("ada", "a").create(&client.with_timeout(millis(50))).await,
            ErrorKind::Timeout,
            &["token"],
        );

        tokens.allow_one();
        assert_eq!(User::load(&client, "ada").await?, None);
        assert_eq!(bearers(&server)?, [format!("Bearer secret-{fetch}")]);
        skip_time(Duration::from_secs(61 * 60)).await;
    }
    Ok(())
}

#[tokio::test]
async fn a_wrong_certificate_gets_no_request() -> Outcome {
    in_own_process!();
    let ((server, _), trusted, tokens) =
        (watched::<User>().await?, Authority::new(), Tokens::start(9, 200).await?);
    let unknown_issuer = Authority::new().front(&server, "127.0.0.1").await?;
    let other_name = trusted.front(&server, "other.example").await?;
    for front in [unknown_issuer, other_name] {
        let client =
            builder(&front, trusted.pem()).credentials(tokens.credentials()?).connect().await?;
        fails(
            User::load(&client, "ada").await,
            ErrorKind::Config,
            &["certificate", "root_certificate"],
        );
    }
    assert_eq!(server.take_calls()?.len(), 0);
    Ok(())
}

#[tokio::test]
async fn a_token_never_travels_in_plaintext() -> Outcome {
    in_own_process!();
    let ((server, _), tokens) = (watched::<User>().await?, Tokens::start(9, 200).await?);
    let emulated = server.client_builder().credentials(tokens.credentials()?).connect().await?;
    User::load(&emulated, "ada").await?;
    assert_eq!((bearers(&server)?, tokens.asked()), (vec!["none".into()], 0));

    let not_tls = Client::builder("p", "i")
        .endpoint(server.address().to_string())
        .root_certificate(Authority::new().pem());
    let client = not_tls.credentials(tokens.credentials()?).connect().await?;
    assert!(User::load(&client, "ada").await.is_err());
    assert_eq!(server.take_calls()?.len(), 0);
    Ok(())
}

#[tokio::test]
async fn refused_credentials_are_reported_and_not_shown() -> Outcome {
    in_own_process!();
    let tokens = Tokens::start(9, 400).await?;
    let (_server, _front, client) = behind_tls(&tokens).await?;
    let error = fails(User::load(&client, "ada").await, ErrorKind::Credentials, &["gcloud auth"]);
    assert!(!full_text(&error).contains("secret"), "{}", full_text(&error));
    Ok(())
}

#[tokio::test]
async fn table_calls_go_to_the_admin_endpoint() -> Outcome {
    in_own_process!();
    let ((data, _), (admin, _)) = (watched::<User>().await?, watched::<User>().await?);
    let (authority, tokens) = (Authority::new(), Tokens::start(1, 200).await?);
    let data_front = authority.front(&data, "127.0.0.1").await?;
    let admin_front = authority.front(&admin, "127.0.0.1").await?;
    let client = builder(&data_front, authority.pem())
        .admin_endpoint(admin_front.address.to_string())
        .credentials(tokens.credentials()?)
        .connect()
        .await?;
    User::check_table(&client).await?;
    User::load(&client, "ada").await?;
    for (server, rpc) in [(&data, Rpc::ReadRows), (&admin, Rpc::GetTable)] {
        assert_eq!(server.take_calls()?.iter().map(|call| call.rpc).collect::<Vec<_>>(), [rpc]);
    }
    Ok(())
}
