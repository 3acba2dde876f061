//! How far a scan's reply may run ahead of its reader.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_scan_fills_a_long_link_and_leaves_no_wide_window_to_idle_ones() -> Outcome {
    const MIB: usize = 1 << 20;
    let (server, client) = simulated::<Blob>().await?;
    Blob::save_all(&client, large_blobs(128)).await?;
    server.set_link(Link::default().delay(millis(30)))?;
    let downloaded = Arc::new(AtomicUsize::new(0));
    let relay = counting_relay(&server, downloaded.clone()).await?;
    let client = server.client_builder().emulator(relay.address.to_string()).connect().await?;

    // The second scan shows that a connection whose window has shrunk again still works.
    for _ in 0..2 {
        let (mut scan, mut arrivals) = (Blob::scan(&client).stream(), Vec::new());
        while scan.next().await.transpose()?.is_some() {
            arrivals.push(Instant::now());
        }
        let per_second = (96 * MIB) as f64 / (arrivals[127] - arrivals[31]).as_secs_f64();
        assert!(per_second > 375e6, "{per_second} bytes a second");
    }

    let (before, mut idle) = (downloaded.load(Ordering::Relaxed), Vec::new());
    for _ in 0..10 {
        let mut scan = Blob::scan(&client).stream();
        scan.next().await.ok_or("no row")??;
        idle.push(scan);
    }
    sleep(seconds(1)).await;
    let held = downloaded.load(Ordering::Relaxed) - before;
    assert!(held <= 10 * 4 * MIB, "{held} bytes");
    Ok(())
}

async fn counting_relay(
    server: &TestServer,
    downloaded: Arc<AtomicUsize>,
) -> Outcome<relay::Relay> {
    let target = server.address();
    relay::listen(move |near| {
        let downloaded = downloaded.clone();
        async move {
            let [(mut from_near, mut to_near), (mut from_far, mut to_far)] =
                relay::bridge(near, target).await?;
            let download = async {
                let mut buffer = vec![0; 1 << 20];
                while let length @ 1.. = from_far.read(&mut buffer).await? {
                    downloaded.fetch_add(length, Ordering::Relaxed);
                    to_near.write_all(&buffer[..length]).await?;
                }
                Ok(())
            };
            tokio::try_join!(download, tokio::io::copy(&mut from_near, &mut to_far))?;
            Ok(())
        }
    })
    .await
}
