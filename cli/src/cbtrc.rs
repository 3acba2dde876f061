//! The settings in `~/.cbtrc`, which belongs to Google's `cbt` tool.

use std::io::ErrorKind;

use anyhow::{Context, Result};

/// The value of the flag `--name` if it was given, and otherwise the file's.
pub fn or_setting(flag: Option<&str>, name: &str) -> Result<String> {
    if let Some(value) = flag {
        return Ok(value.trim().into());
    }
    let value = setting(&read()?, name).map(String::from);
    value.with_context(|| {
        format!("no {name} is set; pass --{name}, or put `{name} = …` in ~/.cbtrc")
    })
}

fn read() -> Result<String> {
    let Some(home) = std::env::home_dir() else { return Ok(String::new()) };
    match std::fs::read(home.join(".cbtrc")) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(error).context("~/.cbtrc cannot be read"),
    }
}

/// As in `cbt`, the last line for a name wins.
fn setting<'a>(file: &'a str, name: &str) -> Option<&'a str> {
    let lines = file.trim_start_matches('\u{feff}').lines().rev();
    let (_, value) =
        lines.filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == name)?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_lines_and_ordinary_variations_do_no_harm() {
        let file = "\u{feff}project=a\r\n\n# instance = old\ncreds = k.json\n instance = \"b\" \n";
        assert_eq!((setting(file, "project"), setting(file, "instance")), (Some("a"), Some("b")));
        assert_eq!(setting("project = a\nproject = b", "project"), Some("b"));
        assert_eq!(setting("project =", "project"), None);
    }
}
