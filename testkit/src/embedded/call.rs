//! One call: its fault, its turn in the queue, and its reply.

use std::future::{pending, poll_fn};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use h2::server::SendResponse;
use h2::{Reason, RecvStream, SendStream};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use prost::Message;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};
use tonic::Status;
use tonic::metadata::{MetadataMap, MetadataValue};

use super::Shared;
use super::answer::Answer;
use super::connections::Handle;
use crate::data::ResponseParams;
use crate::fault::{FRAME_HEADER, frame, status_headers};
use crate::inspector::EXEMPT;
use crate::{CLUSTER, Call, Fault, RawReply, Rpc, ZONE};

type Respond = SendResponse<Bytes>;

pub async fn serve(
    request: http::Request<RecvStream>,
    mut respond: Respond,
    handle: &Handle,
    shared: &Arc<Shared>,
) -> Result<(), h2::Error> {
    let Some(call) = receive(request, handle.number).await? else {
        return fail(
            respond,
            &Status::unimplemented("the embedded server does not have this call"),
        );
    };
    let arrived = Instant::now();
    let is_exempt = call.headers.contains_key(EXEMPT);
    let is_work = !is_exempt && call.rpc != Rpc::PingAndWarm;
    handle.is_used.fetch_or(is_work, Ordering::Relaxed);
    let fault = if is_exempt { None } else { shared.script.lock().fault_for(&call) };

    match fault {
        Some(Fault::Fail(code)) => return fail(respond, &Status::new(code, "an injected fault")),
        Some(Fault::FailWith(status)) => return fail(respond, &status),
        Some(Fault::Reply(reply)) => return send_raw(respond, *reply),
        Some(Fault::Stall) => return abandoned(&mut respond).await,
        Some(Fault::DropConnection) => return end_with(&handle.close).await,
        Some(Fault::GoAway) => return end_with(&handle.go_away).await,
        Some(Fault::ResetStream) => return reset(respond, Reason::INTERNAL_ERROR),
        Some(Fault::RefuseStream) => return reset(respond, Reason::REFUSED_STREAM),
        Some(Fault::Hold(gate)) => {
            let server = shared.clone();
            let held = tokio::spawn(async move {
                gate.0.cancelled().await;
                Answer::new(&mut server.store.lock(), &call, None)
            });
            return tokio::select! {
                Ok(answer) = held => send(respond, answer, arrived, shared).await,
                ended = abandoned(&mut respond) => ended,
            };
        }
        _ => {}
    }

    let turn = if is_work { shared.queue.lock().join(&call) } else { Ok(None) };
    match turn {
        Err(refusal) => return fail(respond, &refusal),
        Ok(Some(done_at)) => tokio::select! {
            () = sleep_until(done_at) => {}
            ended = abandoned(&mut respond) => return ended,
        },
        Ok(None) => {}
    }
    let answer = Answer::new(&mut shared.store.lock(), &call, fault.as_ref());
    match fault {
        Some(Fault::LoseReply) => reset(respond, Reason::INTERNAL_ERROR),
        _ => send(respond, answer, arrived, shared).await,
    }
}

async fn receive(
    request: http::Request<RecvStream>,
    connection: usize,
) -> Result<Option<Call>, h2::Error> {
    let (head, mut body) = request.into_parts();
    let mut bytes = Vec::new();
    while let Some(data) = body.data().await.transpose()? {
        body.flow_control().release_capacity(data.len())?;
        bytes.extend_from_slice(&data);
    }
    let rpc = Rpc::from_path(head.uri.path()).filter(|_| bytes.len() >= FRAME_HEADER);
    Ok(rpc.map(|rpc| {
        let message = Bytes::from(bytes).slice(FRAME_HEADER..);
        Call { rpc, headers: head.headers, message, connection }
    }))
}

async fn abandoned(respond: &mut Respond) -> Result<(), h2::Error> {
    poll_fn(|cx| respond.poll_reset(cx)).await.map(drop)
}

async fn end_with(signal: &Notify) -> Result<(), h2::Error> {
    signal.notify_one();
    pending().await
}

fn reset(mut respond: Respond, reason: Reason) -> Result<(), h2::Error> {
    respond.send_reset(reason);
    Ok(())
}

fn fail(respond: Respond, status: &Status) -> Result<(), h2::Error> {
    send_raw(respond, RawReply::grpc([], status))
}

/// Reads the next part of a scan only when the client has room for it.
async fn send(
    mut respond: Respond,
    mut answer: Answer,
    arrived: Instant,
    shared: &Shared,
) -> Result<(), h2::Error> {
    let mut headers = server_metadata(arrived.elapsed());
    if let (true, Some(status)) = (answer.messages.is_empty(), &answer.end) {
        headers.extend(status_headers(status));
        return send_raw(respond, RawReply { headers, ..RawReply::default() });
    }
    let mut stream = respond.send_response(response(headers), false)?;
    loop {
        for message in answer.messages.drain(..) {
            stream.send_data(frame(&message), false)?;
        }
        if let Some(status) = &answer.end {
            return stream.send_trailers(status_headers(status));
        }
        room_to_send(&mut stream).await?;
        answer.read_on(&mut shared.store.lock());
    }
}

async fn room_to_send(stream: &mut SendStream<Bytes>) -> Result<(), h2::Error> {
    stream.reserve_capacity(1);
    while stream.capacity() == 0 {
        poll_fn(|cx| stream.poll_capacity(cx)).await.ok_or(Reason::CANCEL)??;
    }
    Ok(())
}

/// The server's own time and place, under the names that the service uses.
fn server_metadata(took: Duration) -> HeaderMap {
    let place = ResponseParams {
        zone_id: Some(ZONE.into()),
        cluster_id: Some(CLUSTER.into()),
        afe_id: None,
    };
    let mut metadata = MetadataMap::new();
    metadata
        .insert_bin("x-goog-ext-425905942-bin", MetadataValue::from_bytes(&place.encode_to_vec()));
    if let Ok(timing) = format!("gfet4t7; dur={}", took.as_millis()).parse() {
        metadata.insert("server-timing", timing);
    }
    metadata.into_headers()
}

fn response(headers: HeaderMap) -> http::Response<()> {
    let mut response = http::Response::new(());
    *response.headers_mut() = headers;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    response
}

fn send_raw(mut respond: Respond, reply: RawReply) -> Result<(), h2::Error> {
    let mut response = response(reply.headers);
    *response.status_mut() = reply.status;
    let headers_only = reply.data.is_empty() && reply.trailers.is_none();
    let mut stream = respond.send_response(response, headers_only)?;
    for data in reply.data {
        stream.send_data(data, false)?;
    }
    match reply.trailers {
        Some(trailers) => stream.send_trailers(trailers),
        None if headers_only => Ok(()),
        None => stream.send_data(Bytes::new(), true),
    }
}
