//! Runs a sandbox until it is interrupted, for test runs to share.

use keelson_sandbox::{SANDBOX_VARIABLE, Sandbox};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let sandbox = Sandbox::start().await?;
    let quoted = format!("'{}'", sandbox.directory().display().to_string().replace('\'', r"'\''"));
    println!("export {SANDBOX_VARIABLE}={quoted} KUBECONFIG={quoted}/kubeconfig");
    Ok(tokio::signal::ctrl_c().await?)
}
