//! The demo, as a new user runs it.

use std::process::Command;

use keelson_sandbox::toolchain::run;

#[test]
fn the_demo_installs_lists_and_tears_down_without_the_users_cluster() {
    let scratch = tempfile::tempdir().unwrap();
    let mut demo = Command::new(env!("CARGO_BIN_EXE_xtask"));
    demo.arg("demo").env("TMPDIR", scratch.path()).env("KUBECONFIG", scratch.path().join("must-not-be-used"));

    let output = run(&mut demo).unwrap();
    let listed = output.lines().any(|line| line.starts_with("hello") && line.contains("deployed"));
    assert!(listed && output.contains("Hello from Python") && output.contains("deleted"), "{output}");
    let left: Vec<_> = scratch.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!left.iter().any(|name| name.to_string_lossy().starts_with("keelson-")), "{left:?}");
}
