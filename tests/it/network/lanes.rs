//! Scans and bulk work keep out of the way of other calls.

use super::*;

#[tokio::test(start_paused = true)]
async fn no_number_of_open_scans_blocks_another_call() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    Reading::save_all(&client, readings("a", 0..3)).await?;
    let all_open = Arc::new(tokio::sync::Barrier::new(1000));
    let task = |(client, all_open): (Client, Arc<tokio::sync::Barrier>)| async move {
        let mut scan = Reading::scan(&client).stream();
        while let Some(reading) = scan.next().await.transpose()? {
            all_open.wait().await;
            assert!(Reading::exists(&client, ("a", reading.number)).await?);
            if reading.number == 0 {
                assert_eq!(collect(Reading::scan(&client)).await?.len(), 3);
            }
        }
        Ok::<_, Error>(())
    };
    let tasks: JoinSet<_> = std::iter::repeat_n((client, all_open), 1000).map(task).collect();
    let (ended, took) = timed(tasks.join_all()).await;
    ended.into_iter().collect::<Result<(), _>>()?;
    assert!(took < seconds(2) && server.accepted_connections()? < 50, "{took:?}");
    Ok(())
}

/// The slowest of the small loads that are made while `work` runs.
async fn slowest_load_beside(
    client: &Client,
    work: impl Future<Output = Outcome>,
) -> Outcome<Duration> {
    let mut latencies = Vec::new();
    let loads = async {
        loop {
            let (loaded, took) = timed(Blob::load(client, "none")).await;
            loaded?;
            latencies.push(took);
        }
    };
    tokio::select! { ended = work => ended?, failed = loads => return failed }
    assert!(latencies.len() >= 5);
    Ok(latencies.into_iter().max().unwrap_or_default())
}

#[tokio::test(start_paused = true)]
async fn loads_beside_heavy_work_are_as_fast_as_when_idle() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    server.set_link(Link::default().delay(millis(4)).bytes_per_second(20_000_000))?;
    Blob::load(&client, "none").await?;
    let idle = timed(Blob::load(&client, "none")).await.1;

    let save_all = async { Ok(Blob::save_all(&client, large_blobs(6)).await?) };
    let large_saves = async {
        futures::future::try_join_all(large_blobs(3).map(|blob| blob.save(&client))).await?;
        Ok(())
    };
    let scans = async {
        futures::future::try_join_all((0..8).map(|_| collect(Blob::scan(&client)))).await?;
        Ok(())
    };
    let load_many =
        async { Ok(Blob::load_many(&client, (1..=6).map(|key| vec![key])).await.map(drop)?) };
    let slowest = [
        slowest_load_beside(&client, save_all).await?,
        slowest_load_beside(&client, large_saves).await?,
        slowest_load_beside(&client, scans).await?,
        slowest_load_beside(&client, load_many).await?,
    ];
    assert!(slowest.iter().all(|slowest| *slowest <= idle + millis(2)), "{slowest:?}, {idle:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn scans_that_start_together_get_a_connection_each() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.set_link(Link::default().delay(millis(20)))?;
    futures::future::try_join_all((0..8).map(|_| collect(User::scan(&client)))).await?;
    let used: std::collections::BTreeSet<_> = connections_used(&server)?.into_iter().collect();
    assert_eq!(used.len(), 8);
    Ok(())
}
