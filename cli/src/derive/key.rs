//! The row keys' type, and their likely layouts.

use std::cmp::Reverse;

const SEPARATORS: &[u8] = b"#:/|";
const MOST_LAYOUTS: usize = 4;
/// As many as a key's template takes.
const MOST_PARTS: usize = 8;

#[derive(Default)]
pub struct Keys {
    pub has_binary: bool,
    layouts: Vec<Layout>,
}

/// The keys with one separator and one number of segments.
struct Layout {
    separator: u8,
    segments: Vec<Segment>,
    rows: u64,
}

struct Segment {
    /// The word that every key has here.
    word: Option<Vec<u8>>,
    width: Option<usize>,
    is_decimal: bool,
    is_hex: bool,
    is_uuid: bool,
    is_text: bool,
}

impl Keys {
    pub fn see(&mut self, key: &[u8]) {
        let is_text = is_text(key);
        self.has_binary |= str::from_utf8(key).is_err();
        // In a binary key, a separator is there by chance.
        let separator = SEPARATORS.iter().copied().find(|byte| is_text && key.contains(byte));
        let separator = separator.unwrap_or(b'#');
        let segments =
            || key.splitn(if is_text { MOST_PARTS } else { 1 }, |&byte| byte == separator);
        let shape = (separator, segments().count());

        let has_room = self.layouts.len() < MOST_LAYOUTS;
        match self.layouts.iter_mut().find(|known| (known.separator, known.segments.len()) == shape)
        {
            Some(layout) => {
                layout.rows += 1;
                layout
                    .segments
                    .iter_mut()
                    .zip(segments())
                    .for_each(|(known, bytes)| known.see(bytes));
            }
            None if has_room => {
                let segments = segments().map(Segment::new).collect();
                self.layouts.push(Layout { separator, segments, rows: 1 });
            }
            None => {}
        }
    }

    /// The commonest first. A key that is only one string or some bytes has no layout to offer.
    pub fn layouts(&self) -> Vec<String> {
        let mut layouts: Vec<_> = self.layouts.iter().collect();
        layouts.sort_by_key(|layout| Reverse(layout.rows));
        layouts.into_iter().filter_map(Layout::describe).collect()
    }
}

impl Layout {
    fn describe(&self) -> Option<String> {
        let (mut template, mut fields) = (Vec::new(), Vec::new());
        for (position, segment) in self.segments.iter().enumerate() {
            let is_only_hope = fields.is_empty() && position + 1 == self.segments.len();
            if let Some(word) = segment.word.as_ref().filter(|_| !is_only_hope) {
                template.push(word.escape_ascii().to_string());
                continue;
            }
            let (name, (form, rust_type)) = (char::from(b'a' + fields.len() as u8), segment.part());
            template.push(format!("{{{name}{form}}}"));
            fields.push(format!("`{name}: {rust_type}`"));
        }
        let template = template.join(&char::from(self.separator).to_string());
        let is_bare = template == "{a}" && !self.segments[0].is_uuid;
        (!is_bare).then(|| format!("`key = \"{template}\"`, with {}", fields.join(", ")))
    }
}

impl Segment {
    fn new(bytes: &[u8]) -> Self {
        let is_word = !bytes.is_empty()
            && bytes.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
        let (word, width) = (is_word.then(|| bytes.into()), Some(bytes.len()));
        let mut segment =
            Self { word, width, is_decimal: true, is_hex: true, is_uuid: true, is_text: true };
        segment.see(bytes);
        segment
    }

    fn see(&mut self, bytes: &[u8]) {
        let is_hex = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        let is_uuid = |(at, byte): (usize, &u8)| match at {
            8 | 13 | 18 | 23 => *byte == b'-',
            _ => is_hex(byte),
        };
        self.word.take_if(|word| word != bytes);
        self.width.take_if(|width| *width != bytes.len());
        self.is_decimal &= (1..=20).contains(&bytes.len()) && bytes.iter().all(u8::is_ascii_digit);
        self.is_hex &= bytes.iter().all(is_hex);
        self.is_uuid &= bytes.len() == 36 && bytes.iter().enumerate().all(is_uuid);
        self.is_text &= is_text(bytes);
    }

    /// Its form in a template, and its type.
    fn part(&self) -> (String, &'static str) {
        match self.width {
            Some(width) if self.is_decimal && width > 1 => (format!(":0{width}"), "u64"),
            _ if self.is_decimal => (":plain".into(), "u64"),
            Some(width @ (8 | 16)) if self.is_hex => (format!(":0{width}x"), "u64"),
            Some(32) if self.is_hex => (":simple".into(), "Uuid"),
            _ if self.is_uuid => (String::new(), "Uuid"),
            _ if self.is_text => (String::new(), "String"),
            _ => (String::new(), "Vec<u8>"),
        }
    }
}

fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layouts(all: &[&str]) -> Vec<String> {
        let mut keys = Keys::default();
        all.iter().for_each(|key| keys.see(key.as_bytes()));
        keys.layouts()
    }

    #[test]
    fn a_shared_word_is_literal_and_the_rest_are_parts() {
        let found = layouts(&["user#ada#7", "user#bob#42", "team/0001", "team/0002", "team/0003"]);
        let users = "`key = \"user#{a}#{b:plain}\"`, with `a: String`, `b: u64`";
        assert_eq!(found, ["`key = \"team/{a:04}\"`, with `a: u64`", users]);
    }

    #[test]
    fn a_lone_part_is_offered_only_if_it_has_a_form() {
        assert_eq!(layouts(&["00000000000000ff"]), ["`key = \"{a:016x}\"`, with `a: u64`"]);
        assert!(layouts(&["ada", "grace", "\0#\0"]).is_empty());
    }
}
