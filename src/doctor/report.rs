//! What the doctor prints.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints findings as they are made.
#[derive(Default)]
pub struct Report {
    pub problems: u32,
}

impl Report {
    fn line(&self, label: &str, text: impl Display) {
        // A reader that has gone away, such as `head`, is no reason to stop.
        _ = writeln!(io::stdout(), "{label:<8} {}", text.to_string().replace('\n', "\n         "));
    }

    pub fn good(&self, finding: impl Display) {
        self.line("ok", finding);
    }

    /// Something that only some programs mind.
    pub fn note(&self, finding: impl Display, advice: impl Display) {
        self.line("note", format_args!("{finding}\n{advice}"));
    }

    pub fn problem(&mut self, finding: impl Display, advice: impl Display) {
        self.problems += 1;
        self.line("PROBLEM", format_args!("{finding:#}\n{advice}"));
    }
}
