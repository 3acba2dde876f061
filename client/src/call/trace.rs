//! Spans and events, named as OpenTelemetry's database conventions name them.
//!
//! They carry codes and kinds but no messages, since a message can hold a row key.

use std::time::Duration;

use tracing::Span;
use tracing::field::{Empty, debug};

use super::Rpc;
use crate::client::Table;
use crate::error::Error;
use crate::transport::Failure;

const CODES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

pub fn code_name(code: tonic::Code) -> &'static str {
    CODES[code as usize]
}

pub fn span(table: &Table, rpc: Rpc) -> Span {
    let address = table.channel(rpc).address();
    tracing::info_span!(
        target: "bigtable_entity",
        "bigtable",
        otel.name = format_args!("{} {}", rpc.name(), table.id()),
        otel.kind = "client",
        otel.status_code = Empty,
        db.system.name = "gcp.bigtable",
        db.namespace = table.instance_name(),
        db.collection.name = table.id(),
        db.operation.name = rpc.name(),
        db.operation.batch.size = Empty,
        db.response.status_code = Empty,
        "error.type" = Empty,
        server.address = address.host(),
        server.port = address.port,
    )
}

pub fn batch_size(span: &Span, size: usize) {
    if size > 1 {
        span.record("db.operation.batch.size", size);
    }
}

pub fn retry(span: &Span, failure: &Failure, attempt: u32, delay: Duration) {
    let code = code_name(failure.status.code());
    let delay_ms = delay.as_millis() as u64;
    tracing::info!(target: "bigtable_entity", parent: span, attempt, code, delay_ms, "retrying");
}

pub fn hedge(span: &Span, waited: Duration) {
    let waited_ms = waited.as_millis() as u64;
    tracing::info!(target: "bigtable_entity", parent: span, waited_ms, "trying again beside a silent attempt");
}

pub fn failed(span: &Span, error: &Error) {
    span.record("otel.status_code", "ERROR");
    span.record("error.type", debug(error.kind()));
    span.record("db.response.status_code", error.code().map(code_name));
}
