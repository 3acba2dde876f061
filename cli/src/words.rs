//! Numbers and lists in sentences.

use indicatif::{BinaryBytes, HumanCount};

/// As in "1 row" and "1,200 rows".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

pub fn bytes(number: u64) -> String {
    BinaryBytes(number).to_string()
}

/// Only none is 0%, and only all is 100%.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{}%", scaled(part, whole, 100))
}

/// `part / whole` on a scale whose two ends are kept for none and for all.
pub fn scaled(part: u64, whole: u64, scale: usize) -> usize {
    match part {
        0 => 0,
        _ if part >= whole => scale,
        _ => ((part as f64 / whole as f64 * scale as f64).round() as usize).clamp(1, scale - 1),
    }
}

/// Breaks text at spaces into lines of at most `width` characters, where its words allow.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                line.extend([" ", word]);
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// Text that fits a terminal of 80 columns, with a final newline.
pub fn paragraph(text: &str) -> String {
    wrap(text, 80).join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_says_none_or_all_wrongly() {
        let shares = [(0, 0), (1, 1000), (1, 2), (999, 1000), (7, 7)];
        let percents = shares.map(|(part, whole)| percent(part, whole));
        assert_eq!(percents, ["0%", "1%", "50%", "99%", "100%"]);
    }

    #[test]
    fn lines_are_filled_and_long_words_stay_whole() {
        assert_eq!(wrap("ab cd efghijk l", 5), ["ab cd", "efghijk", "l"]);
    }
}
