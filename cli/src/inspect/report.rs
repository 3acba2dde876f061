//! The output of `inspect`, for people.

use std::cmp::Reverse;

use console::{measure_text_width, style, truncate_str};
use indicatif::HumanCount;

use super::usage::{Line, Usage};
use crate::filter::Columns;
use crate::read::Coverage;
use crate::{args, escape, words};

const MOST_LINES_FOR_FAMILY: usize = 20;
const BAR_WIDTH: usize = 12;
const HEADINGS: [&str; 5] = ["Column", "Cells", "Stale", "Bytes", "Stale"];

pub fn render(lines: &[Line<'_>], coverage: &Coverage, rows: &args::Rows, width: usize) -> String {
    let mut opening = format!("Read {}.", coverage.describe(rows.table.trim()));
    if coverage.places.is_some() {
        opening += " Pass --all to read every row.";
    }
    let opening = words::paragraph(&opening);
    if lines.is_empty() {
        return opening;
    }
    let families = lines.chunk_by(|a, b| a.family == b.family);
    let shown: Vec<_> = families.flat_map(most_wasteful).collect();
    format!("{opening}\n{}\n{}", table(&shown, width), advice(lines, coverage, rows))
}

/// A family of many columns shows the most wasteful, and the rest as one line.
fn most_wasteful<'a>(family: &[Line<'a>]) -> Vec<Line<'a>> {
    let mut lines = family.to_vec();
    if lines.len() > MOST_LINES_FOR_FAMILY {
        lines.sort_by_key(|line| (line.qualifier.is_none(), Reverse(waste(line))));
        let usage = lines.drain(MOST_LINES_FOR_FAMILY - 1..).map(|line| line.usage).sum();
        lines.sort_by_key(|line| line.qualifier);
        lines.push(Line { qualifier: None, usage, ..family[0] });
    }
    lines
}

fn waste(line: &Line<'_>) -> (u64, u64) {
    (line.usage.stale_bytes, line.usage.stale_cells)
}

fn table(lines: &[Line<'_>], width: usize) -> String {
    let mut rows = vec![(HEADINGS.map(String::from), "Stale share".to_owned())];
    rows.extend(lines.iter().map(|line| {
        let share = if line.is_aggregate { "aggregate".into() } else { bar(line.usage) };
        (figures(name(line), line.usage), share)
    }));
    let total = lines.iter().map(|line| line.usage).sum();
    rows.push((figures("Total".into(), total), bar(total)));

    let widest = |at: usize| rows.iter().map(|(row, _)| measure_text_width(&row[at])).max();
    let mut widths = [0, 1, 2, 3, 4].map(|at| widest(at).unwrap_or_default());
    let beside_name =
        widths[1..].iter().sum::<usize>() + 2 * HEADINGS.len() + BAR_WIDTH + " 100%".len();
    widths[0] = widths[0].min(width.saturating_sub(beside_name).max(HEADINGS[0].len()));

    let mut text = String::new();
    for (number, ([name, figures @ ..], share)) in rows.iter().enumerate() {
        let mut line = fit(name, widths[0], width);
        for (figure, width) in figures.iter().zip(&widths[1..]) {
            line += &format!("  {figure:>width$}");
        }
        line += &format!("  {share}");
        text += &if number == 0 { style(line).bold().to_string() } else { line };
        text.push('\n');
    }
    text
}

/// A name that is too long for its column takes a line of its own.
fn fit(name: &str, column_width: usize, line_width: usize) -> String {
    match measure_text_width(name) {
        width if width <= column_width => format!("{name}{}", " ".repeat(column_width - width)),
        width if width <= line_width => format!("{name}\n{:column_width$}", ""),
        _ => format!("{}\n{:column_width$}", truncate_str(name, line_width, "…"), ""),
    }
}

fn name(line: &Line<'_>) -> String {
    match line.qualifier {
        Some(qualifier) => escape::column(line.family, qualifier),
        None => format!("{} (others)", escape::show(line.family.as_bytes())),
    }
}

fn figures(name: String, usage: Usage) -> [String; 5] {
    let [cells, stale_cells] = [usage.cells, usage.stale_cells].map(|n| HumanCount(n).to_string());
    [name, cells, stale_cells, words::bytes(usage.bytes), words::bytes(usage.stale_bytes)]
}

/// The share of bytes, or of cells where the values are empty.
fn bar(usage: Usage) -> String {
    let (stale, all) = match usage.bytes {
        0 => (usage.stale_cells, usage.cells),
        bytes => (usage.stale_bytes, bytes),
    };
    let filled = words::scaled(stale, all, BAR_WIDTH);
    let (full, empty) = ("█".repeat(filled), "░".repeat(BAR_WIDTH - filled));
    format!("{}{} {:>4}", style(full).yellow(), style(empty).dim(), words::percent(stale, all))
}

fn advice(lines: &[Line<'_>], coverage: &Coverage, rows: &args::Rows) -> String {
    let total: Usage = lines.iter().map(|line| line.usage).sum();
    let stale = lines.iter().filter(|line| line.usage.stale_cells > 0);
    let Some(worst) = stale.max_by_key(|line| waste(line)) else {
        return "No cell here is stale, so `prune` would free nothing.\n".into();
    };
    let saving = words::paragraph(&format!(
        "{}`prune` would free {} and {} of {}. The most is in:",
        if coverage.places.is_some() { "In this sample, " } else { "" },
        words::count(total.stale_cells, "cell"),
        words::bytes(total.stale_bytes),
        words::bytes(total.bytes),
    ));
    let columns =
        Columns { family: worst.family.into(), qualifier: worst.qualifier.map(Vec::from) };
    let mut command = format!("bigtable-entity prune {} {}", rows.table.trim(), columns.flag());
    if !coverage.prefix.is_empty() {
        command += &format!(" {}", escape::flag("prefix", &escape::show(&coverage.prefix)));
    }
    format!("{saving}  {command}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(qualifier: &[u8], stale_bytes: u64) -> Line<'_> {
        let usage =
            Usage { cells: 3_000_000_000, stale_cells: 2_000_000_000, bytes: 1000, stale_bytes };
        Line { family: "f", qualifier: Some(qualifier), is_aggregate: false, usage }
    }

    #[test]
    fn long_and_wide_names_keep_the_table_aligned_in_80_columns() {
        let (long, wide) = ("n".repeat(200), "名".repeat(50));
        let lines = [line(long.as_bytes(), 0), line(wide.as_bytes(), 500), line(b"\x1b[2J", 1000)];
        let text = table(&lines, 80);
        let widths: Vec<_> = text.lines().skip(1).map(measure_text_width).collect();
        assert_eq!(widths, [80, 80, 79, 80, 80, 80], "{text}");
        assert!(text.contains(r"f:\x1b[2J"), "{text}");
    }

    #[test]
    fn a_large_family_shows_its_worst_columns_and_sums_the_rest() {
        let names: Vec<_> = (0..100).map(|number| [number]).collect();
        let lines: Vec<_> = names.iter().map(|name| line(name, name[0].into())).collect();
        let shown = most_wasteful(&lines);
        assert_eq!((shown.len(), shown[0].qualifier), (20, Some(&[81][..])));
        assert_eq!((shown[19].qualifier, shown[19].usage.stale_bytes), (None, (0..81).sum()));
    }
}
