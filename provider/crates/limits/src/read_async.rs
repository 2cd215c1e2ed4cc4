//! What [`read`] does, for async code, and for the output of programs.

use std::io;
use std::path::Path;
use std::process::Output;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Child;

use crate::read;

/// The contents of a file.
pub async fn file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let path = path.to_owned();
    tokio::task::spawn_blocking(move || read::file(path, limit)).await?
}

/// Waits for a program that hands over a credential, and gives what it wrote to the streams that are piped.
pub async fn output(mut child: Child) -> io::Result<Output> {
    let (stdout, stderr) = tokio::try_join!(printed(child.stdout.take()), printed(child.stderr.take()))?;
    Ok(Output { status: child.wait().await?, stdout, stderr })
}

async fn printed(stream: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    if let Some(stream) = stream {
        stream.take(read::MAX_SETTINGS_BYTES as u64 + 1).read_to_end(&mut contents).await?;
    }
    let length = read::check(contents.len(), read::MAX_SETTINGS_BYTES);
    length.map(|()| contents).map_err(|error| io::Error::new(error.kind(), format!("cannot read its output: {error}")))
}
