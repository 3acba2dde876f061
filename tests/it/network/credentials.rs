//! Default credentials that stop working, and are built again.

use super::*;
use crate::support::process::{argument, rerun};
use crate::support::relay::Relay;
use crate::support::tls::{Authority, Tokens, bearers, builder};

/// Runs the test in a process of its own, and there gives the path of the default credentials.
macro_rules! credentials_path {
    () => {
        match argument() {
            Some(path) => path,
            None => {
                let name = format!("{}-{}", std::process::id(), line!());
                let path = format!("{}/credentials-{name}.json", env!("CARGO_TARGET_TMPDIR"));
                rerun(&path, &[("GOOGLE_APPLICATION_CREDENTIALS", &path)]).await?;
                return Ok(std::fs::remove_file(path)?);
            }
        }
    };
}

async fn connect(
    path: &str,
    tokens: &Tokens,
) -> Outcome<(TestServer, Relay, Result<Client, Error>)> {
    let ((server, _), authority) = (simulated::<User>().await?, Authority::new());
    let front = authority.front(&server, "127.0.0.1").await?;
    std::fs::write(path, tokens.file().to_string())?;
    let client = builder(&front, authority.pem()).connect().await;
    Ok((server, front, client))
}

/// Lets the token expire, without simulating each millisecond of its hour.
async fn expire_token() {
    tokio::time::advance(seconds(61 * 60)).await;
}

#[tokio::test(start_paused = true)]
async fn they_come_from_the_environment_and_ask_for_one_scope() -> Outcome {
    let (path, tokens) = (credentials_path!(), Tokens::start(9, 200).await?);
    let (server, _front, client) = connect(&path, &tokens).await?;
    user("ada", "a").save(&client?).await?;
    assert_eq!(bearers(&server)?, ["Bearer secret-1"]);
    let scope = r#":"https://www.googleapis.com/auth/cloud-platform""#;
    assert!(tokens.last_request().contains(scope), "{}", tokens.last_request());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_first_fetch_that_fails_briefly_is_retried() -> Outcome {
    let (path, tokens) = (credentials_path!(), Tokens::start(99, 503).await?);
    let mend = async {
        sleep(millis(1500)).await;
        tokens.answer_with(200);
    };
    let (connected, ()) = tokio::join!(connect(&path, &tokens), mend);
    let (_server, _front, client) = connected?;
    assert_eq!(User::load(&client?, "ada").await?, None);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_refusal_shows_its_cause_and_does_not_last() -> Outcome {
    let (path, tokens) = (credentials_path!(), Tokens::start(99, 200).await?);
    let (_server, _front, client) = connect(&path, &tokens).await?;
    let client = client?;
    tokens.answer_with(403);
    expire_token().await;

    for loaded in offer(300, 100, |_| User::load(&client, "ada")).await {
        let error = fails(loaded, ErrorKind::Credentials, &["invalid_grant"]);
        assert!(!full_text(&error).contains("secret"));
    }
    assert!(tokens.asked() <= 2 + 4, "{} fetches", tokens.asked());
    tokens.answer_with(200);
    sleep(seconds(1)).await;
    assert_eq!(User::load(&client, "ada").await?, None);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_fetch_that_hangs_is_given_up_even_by_hurried_calls() -> Outcome {
    let (path, tokens) = (credentials_path!(), Tokens::start(99, 200).await?);
    let (_server, _front, client) = connect(&path, &tokens).await?;
    let client = client?.with_timeout(millis(500));
    tokens.answer_with(Tokens::HANG);
    expire_token().await;
    eventually("the fetch hangs", || Ok(tokens.asked() == 2)).await?;
    tokens.answer_with(200);

    let loads = offer(100, 10, |_| User::load(&client, "ada")).await;
    assert!(loads.iter().filter(|loaded| loaded.is_err()).count() <= 50 && loads[99].is_ok());
    assert_eq!(tokens.asked(), 3);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_token_that_bigtable_rejects_is_replaced() -> Outcome {
    let (path, tokens) = (credentials_path!(), Tokens::start(99, 200).await?);
    let (server, _front, client) = connect(&path, &tokens).await?;
    let client = client?;
    let rejected = Fault::Fail(Code::Unauthenticated);
    server.inject(Rpc::CheckAndMutateRow, rejected.clone())?;
    user("ada", "a").create(&client).await?;
    assert_eq!(bearers(&server)?, ["Bearer secret-1", "Bearer secret-2"]);

    server.inject_with(move |_| Some(rejected.clone()))?;
    for loaded in offer(300, 100, |_| User::load(&client, "ada")).await {
        fails(loaded, ErrorKind::Credentials, &["UNAUTHENTICATED"]);
    }
    assert!(tokens.asked() <= 2 + 3, "{} fetches", tokens.asked());
    Ok(())
}
