//! The output of `inspect --json`.

use serde_json::{Value, json};

use super::usage::Line;
use crate::escape;
use crate::read::Coverage;

pub fn render(lines: &[Line<'_>], coverage: &Coverage) -> String {
    let report = json!({
        "rows": coverage.rows,
        "sampled": coverage.places.is_some(),
        "columns": Vec::from_iter(lines.iter().map(column)),
    });
    // JSON allows some characters that a terminal would obey, and only strings can hold them.
    let mut text = String::new();
    for letter in format!("{report:#}\n").chars() {
        if letter == '\n' || escape::is_visible(letter) {
            text.push(letter);
        } else {
            text.extend(
                letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            );
        }
    }
    text
}

fn column(Line { family, qualifier, usage, .. }: &Line<'_>) -> Value {
    let mut column = json!({
        "family": family,
        "qualifier": null,
        "cells": usage.cells,
        "stale_cells": usage.stale_cells,
        "bytes": usage.bytes,
        "stale_bytes": usage.stale_bytes,
    });
    match qualifier.map(|name| (name, str::from_utf8(name))) {
        None => {}
        Some((_, Ok(text))) => column["qualifier"] = text.into(),
        Some((bytes, Err(_))) => {
            column["qualifier"] = escape::show(bytes).into();
            column["escaped"] = true.into();
        }
    }
    column
}
