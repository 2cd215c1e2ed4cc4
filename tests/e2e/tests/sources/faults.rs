//! Servers that misbehave. Each fault is named, and leaves nothing behind that spoils the next run.

use std::fs;

use keelson_e2e::json;
use keelson_sandbox::web::{Delivery, Reply};

use crate::support::{Repository, User, pack};

async fn fails_and_recovers(suffix: &'static str, spoil: fn(Reply) -> Reply, words: &[&str]) {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    repository.spoil(suffix, spoil);
    user.is_refused(&repository.app("1.0.0"), words).await;
    assert!(!user.cached_files().iter().any(|file| file.parent().unwrap().ends_with("blobs")));
    repository.heal();
    assert_eq!(user.version(&repository.app("1.0.0")).await, "1.0.0");
}

#[tokio::test]
async fn a_truncated_download_is_named() {
    let truncate = |reply: Reply| reply.delivered(Delivery::Truncated);
    tokio::join!(
        fails_and_recovers(".tgz", truncate, &["app-1.0.0.tgz", "truncated"]),
        fails_and_recovers("index.yaml", truncate, &["index.yaml", "truncated"]),
    );
}

#[tokio::test]
async fn an_archive_with_the_wrong_digest_is_refused() {
    let swap = |_| Reply::ok(fs::read(pack(tempfile::tempdir().unwrap().path(), "app", "6.6.6")).unwrap());
    fails_and_recovers(".tgz", swap, &["app-1.0.0.tgz has the digest sha256:", "was expected"]).await;
    let shorten = |reply: Reply| Reply::ok(String::from_utf8(reply.body).unwrap().replace("digest: ", "digest: x"));
    fails_and_recovers("index.yaml", shorten, &["app-1.0.0.tgz", "not a SHA-256 digest"]).await;
}

#[tokio::test]
async fn something_else_in_place_of_an_index_is_named() {
    fails_and_recovers("index.yaml", |_| Reply::ok("\n<!DOCTYPE html><title>Sign in</title>"), &["HTML"]).await;
    fails_and_recovers("index.yaml", |_| Reply::ok(""), &["not a chart repository's index", "empty"]).await;
    fails_and_recovers("index.yaml", |_| Reply::ok(r#"{"error": "no"}"#), &["no apiVersion"]).await;
    fails_and_recovers("index.yaml", |_| Reply::ok("apiVersion: v1\nentries: [\n"), &["index.yaml", "line"]).await;
}

#[tokio::test]
async fn a_page_in_place_of_an_archive_is_not_kept() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let source = json!({"chart": format!("{}/app-1.0.0.tgz", repository.url())});
    repository.spoil(".tgz", |_| Reply::ok("<html>Sign in</html>"));
    user.is_refused(&source, &["cannot load", "app-1.0.0.tgz"]).await;
    assert!(user.cached_files().is_empty());
}

#[tokio::test]
async fn a_stalled_server_times_out() {
    let stall = async |delivery| {
        let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
        repository.filter(move |_, reply| reply.delivered(delivery));
        user.provider.configure("downloadTimeout", 1);
        user.is_refused(&repository.app("1.0.0"), &["timed out", "index.yaml sent nothing for 1s"]).await;
        repository.heal();
        user.provider.configure("downloadTimeout", ());
        assert_eq!(user.version(&repository.app("1.0.0")).await, "1.0.0");
    };
    tokio::join!(stall(Delivery::Silent), stall(Delivery::Stalled));
}

#[tokio::test]
async fn passing_faults_are_retried() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let truncated = Reply::ok("half of this").delivered(Delivery::Truncated);
    let mut faults = vec![Reply::status(503), Reply::status(429).header("retry-after", "0"), truncated];
    repository.spoil(".tgz", move |reply| faults.pop().unwrap_or(reply));
    assert_eq!(user.version(&repository.app("1.0.0")).await, "1.0.0");
}

#[tokio::test]
async fn retries_and_redirects_are_bounded() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let cases = [
        (Reply::status(500), 4, "500 Internal Server Error"),
        (Reply::status(403), 1, "403 Forbidden"),
        (Reply::status(429).header("retry-after", "3600"), 1, "429 Too Many Requests"),
        (Reply::redirect("index.yaml"), 11, "redirects too many times"),
        (Reply::redirect("file:///index.yaml"), 1, "not an HTTP URL"),
    ];
    for (reply, requests, words) in cases {
        repository.filter(move |_, _| reply.clone());
        user.is_refused(&repository.app("1.0.0"), &[words]).await;
        assert_eq!(repository.take_paths().len(), requests, "{words}");
    }
}
