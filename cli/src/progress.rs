//! What goes to standard error.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{escape, words};

const REDRAW: Duration = Duration::from_millis(100);
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(10);

/// A line that a terminal redraws. A file or a pipe gets a new line now and then.
pub struct Progress {
    spinner: ProgressBar,
    last_shown: Instant,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed} {wide_msg}");
        let spinner = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_message("Starting");
        spinner.enable_steady_tick(REDRAW);
        Self { spinner, last_shown: Instant::now() }
    }

    pub fn update(&mut self, message: impl FnOnce() -> String) {
        let is_logged = self.spinner.is_hidden();
        if self.last_shown.elapsed() < if is_logged { BETWEEN_LOG_LINES } else { REDRAW } {
            return;
        }
        self.last_shown = Instant::now();
        if is_logged { say(&message()) } else { self.spinner.set_message(message()) }
    }

    pub fn rows_read(&mut self, rows: u64) {
        self.update(|| format!("Read {}", words::count(rows, "row")));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

/// Unlike `eprintln!`, this does not panic when nobody listens.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A message may quote the server or an argument, so it is kept to one harmless line.
pub fn report_error(message: &str) {
    let line = message.replace(|letter| !escape::is_visible(letter), " ");
    say(&format!("{} {line}", console::style("error:").for_stderr().red().bold()));
}
