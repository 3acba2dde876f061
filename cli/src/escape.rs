//! Keys and column names may hold any bytes. This is their form on a terminal and in arguments:
//! `\\` is a backslash, and `\xNN` is any byte.

use std::fmt::Write;

/// Whether a terminal shows the character, and does not obey it or hide it.
pub fn is_visible(letter: char) -> bool {
    matches!(letter, '\\' | '\'' | '"') || letter.escape_debug().len() == 1
}

pub fn show(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\\' => text.push_str(r"\\"),
                letter if is_visible(letter) => text.push(letter),
                letter => push_hex(&mut text, letter.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        push_hex(&mut text, chunk.invalid());
    }
    text
}

fn push_hex(text: &mut String, bytes: &[u8]) {
    for byte in bytes {
        let _ = write!(text, r"\x{byte:02x}");
    }
}

pub fn column(family: &str, qualifier: &[u8]) -> String {
    format!("{}:{}", show(family.as_bytes()), show(qualifier))
}

/// The reverse of [`show`]. Any other backslash stands for itself.
pub fn parse(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', b'x', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => (high << 4 | low, 4),
                None => (b'\\', 1),
            },
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// `--name=value` as one word for a POSIX shell. The value is in the form of [`show`].
pub fn flag(name: &str, value: &str) -> String {
    let quoted = shlex::try_quote(value).unwrap_or_default();
    // After a space, a value that starts with `-` would be taken for a flag.
    format!("--{name}{}{quoted}", if value.starts_with('-') { '=' } else { ' ' })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_terminal_would_obey_is_escaped() {
        assert_eq!(show("é \"名\"".as_bytes()), "é \"名\"");
        assert_eq!(show(b"\x1b[2J\n\xff\\"), r"\x1b[2J\x0a\xff\\");
        assert_eq!(show("\u{202e}\u{9b}".as_bytes()), r"\xe2\x80\xae\xc2\x9b");
    }

    #[test]
    fn any_bytes_come_back_through_a_shell() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let letters = b"\\x0a-' \"$\0\xff\xc3\xa9";
            let bytes: Vec<_> =
                (0..random.usize(..8)).map(|_| letters[random.usize(..13)]).collect();
            let words = shlex::split(&flag("after", &show(&bytes))).unwrap();
            assert_eq!(parse(&words.join("=")["--after=".len()..]), bytes);
        }
    }

    #[test]
    fn a_stray_backslash_stands_for_itself() {
        assert_eq!(parse(r"a\b\xzz\x1"), br"a\b\xzz\x1");
    }
}
