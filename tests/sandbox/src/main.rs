//! Runs a sandbox until it is interrupted, for test runs to share.

use keelson_sandbox::toolchain::shell_word;
use keelson_sandbox::{SANDBOX_VARIABLE, Sandbox};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let sandbox = Sandbox::start().await?;
    let quoted = shell_word(sandbox.directory());
    println!("export {SANDBOX_VARIABLE}={quoted} KUBECONFIG={quoted}/kubeconfig");
    Ok(tokio::signal::ctrl_c().await?)
}
