//! Diagnostic logs on standard error. A reader that stops reading loses lines, and never stalls the provider.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Holds a level, such as `debug`.
const LEVEL_VARIABLE: &str = "KEELSON_LOG";

const MAX_QUEUED_LINES: usize = 4096;

pub fn start() {
    let Some(level) = std::env::var(LEVEL_VARIABLE).ok().and_then(|text| text.parse::<LevelFilter>().ok()) else {
        return;
    };
    let (lines, queue) = sync_channel::<Vec<u8>>(MAX_QUEUED_LINES);
    std::thread::spawn(move || queue.iter().try_for_each(|line| io::stderr().write_all(&line)));
    // Only our own crates: the logs of HTTP libraries quote headers and bodies.
    let ours = Targets::new().with_target("keelson", level).with_target(env!("CARGO_CRATE_NAME"), level);
    let format = tracing_subscriber::fmt::layer().with_ansi(false).with_writer(move || Queue(lines.clone()));
    tracing_subscriber::registry().with(format).with(ours).init();
}

struct Queue(SyncSender<Vec<u8>>);

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.try_send(line.to_vec());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
