//! The builder's settings and the environment.

use crate::support::process::{argument, rerun};
use crate::support::*;

#[tokio::test]
async fn emulator_addresses_work_or_say_why_not() -> Outcome {
    let (server, _) = watched::<User>().await?;
    let port = server.address().port();
    for form in [
        "127.0.0.1:PORT",
        " localhost:PORT\n",
        "http://127.0.0.1:PORT/",
        "HTTP://localhost:PORT",
        "grpc://127.0.0.1:PORT",
        ":PORT",
        "\"127.0.0.1:PORT\"",
    ] {
        let client = server
            .client_builder()
            .emulator(form.replace("PORT", &port.to_string()))
            .connect()
            .await?;
        assert_eq!(User::load(&client, "ada").await?, None, "{form}");
    }
    for form in ["::1:8086", "[::1]:8086"] {
        assert!(
            format!("{:?}", server.client_builder().emulator(form).connect().await?)
                .contains("[::1]:8086")
        );
    }
    let wrong = [
        ("localhost", "no port"),
        ("", "no port"),
        ("localhost:99999", "port"),
        ("https://localhost:1", "scheme"),
        ("unix://", "no path"),
        ("a b:1", "host"),
        ("me@localhost:1", "host"),
    ];
    for (form, cause) in wrong {
        fails(
            server.client_builder().emulator(form).connect().await,
            ErrorKind::Config,
            &[cause, "localhost:8086"],
        );
    }
    Ok(())
}

#[tokio::test]
async fn wrong_settings_are_refused() -> Outcome {
    let server = TestServer::start().await?;
    let at_server = |project, instance| {
        Client::builder(project, instance).emulator(server.address().to_string())
    };
    for (builder, word) in [
        (at_server("", "i"), "project"),
        (at_server("p", "projects/p/instances/i"), "instance"),
        (at_server("p", "i").app_profile("a/b"), "app profile"),
        (at_server("p", "i").table_prefix("a b"), "table prefix"),
        (at_server("p", "i").connections(0), "connections"),
        (at_server("p", "i").connections(usize::MAX), "connections"),
    ] {
        fails(builder.connect().await, ErrorKind::Config, &[word]);
    }
    let long = at_server("p", "i").table_prefix("x".repeat(46)).connect().await?;
    fails(User::load(&long, "ada").await, ErrorKind::Config, &["prefix", "50"]);
    fails(
        User::load(&server.client().with_table::<User>("../other"), "ada").await,
        ErrorKind::Config,
        &["table name"],
    );
    Ok(())
}

#[tokio::test]
async fn tables_can_be_prefixed_and_renamed() -> Outcome {
    let server = TestServer::start().await?;
    let staging = server.client_builder().table_prefix("staging-").connect().await?;
    let renamed = staging.with_table::<User>("users-v2");
    for (client, id) in [(&staging, "one"), (&renamed, "two")] {
        User::ensure_table(client).await?;
        user(id, "a").save(client).await?;
    }
    Reading::ensure_table(&renamed).await?;
    assert_eq!(row_keys(&server, "staging-users").await?, ["one"]);
    assert_eq!(row_keys(&server, "staging-users-v2").await?, ["two"]);
    assert_eq!(server.rows("staging-readings").await?, []);
    Ok(())
}

#[tokio::test]
async fn the_emulator_variable_outranks_the_endpoint_and_needs_no_credentials() -> Outcome {
    if let Some(address) = argument() {
        user("plain", "a")
            .save(&Client::connect(TestServer::PROJECT, TestServer::INSTANCE).await?)
            .await?;
        let builder = Client::builder(TestServer::PROJECT, TestServer::INSTANCE).endpoint(address);
        return Ok(user("endpoint", "a").save(&builder.connect().await?).await?);
    }
    let (server, _) = watched::<User>().await?;
    let address = server.address().to_string();
    rerun(&address, &[("BIGTABLE_EMULATOR_HOST", &format!(" http://{address} "))]).await?;
    assert_eq!(row_keys(&server, "users").await?, ["endpoint", "plain"]);
    Ok(())
}

#[tokio::test]
async fn an_empty_variable_is_unset_and_missing_credentials_say_what_to_do() -> Outcome {
    if argument().is_none() {
        return rerun("", &[("BIGTABLE_EMULATOR_HOST", "")]).await;
    }
    let words = [
        "gcloud auth application-default login",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "BIGTABLE_EMULATOR_HOST",
    ];
    let silent = relay::silent().await?;
    let builder = || {
        Client::builder("p", "i")
            .endpoint(silent.address.to_string())
            .root_certificate(tls::Authority::new().pem())
    };
    fails(builder().connect().await, ErrorKind::Credentials, &words);
    fails(
        builder().endpoint(format!("http://{}", silent.address)).connect().await,
        ErrorKind::Config,
        &["plaintext", "`emulator`"],
    );
    fails(builder().root_certificate("not PEM").connect().await, ErrorKind::Config, &["PEM"]);
    Ok(())
}
