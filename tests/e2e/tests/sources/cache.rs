//! What is asked of a server, and what is not.

use std::fs;
use std::sync::mpsc;

use futures::future::join_all;
use keelson_e2e::json;
use keelson_sandbox::web::Reply;

use crate::support::{Repository, User, pack};

#[tokio::test]
async fn a_pinned_cached_chart_needs_no_network() {
    let (user, repository) = (User::new(), Repository::start(&["v1.0.0"]).await);
    let by_url = json!({"chart": format!("{}/app-v1.0.0.tgz", repository.url())});
    let pinned = [repository.app("1.0.0"), repository.app("v1.0.0"), by_url];
    for source in &pinned {
        user.chart(source).await;
    }
    repository.take_paths();
    for source in &pinned {
        assert_eq!(user.version(source).await, "v1.0.0");
    }
    assert_eq!(repository.take_paths(), [""; 0]);

    let range = repository.app("^1");
    drop(repository);
    user.is_refused(&range, &["cannot reach", "index.yaml"]).await;
}

#[tokio::test]
async fn a_range_revalidates_the_index_and_keeps_the_archive() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    user.chart(&repository.app("^1")).await;
    assert_eq!(repository.take_paths(), ["index.yaml", "app-1.0.0.tgz"]);

    let (sender, statuses) = mpsc::channel();
    repository.filter(move |_, reply| {
        sender.send(reply.status).unwrap();
        reply
    });
    assert_eq!(user.version(&repository.app("^1")).await, "1.0.0");
    assert_eq!(statuses.try_iter().collect::<Vec<_>>(), [304]);

    repository.publish("app", &["1.1.0"]).await;
    assert_eq!(user.version(&repository.app("^1")).await, "1.1.0");
}

#[tokio::test]
async fn an_index_that_changes_within_its_second_is_not_missed() {
    const SECOND: &str = "Thu, 01 Jan 2026 00:00:00 GMT";
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    repository.filter(|request, reply| match request.header("if-modified-since") {
        Some(SECOND) => Reply::status(304),
        _ => Reply::ok(reply.body).header("last-modified", SECOND).header("date", SECOND),
    });
    assert_eq!(user.version(&repository.app("")).await, "1.0.0");
    repository.publish("app", &["1.1.0"]).await;
    assert_eq!(user.version(&repository.app("")).await, "1.1.0");
}

#[tokio::test]
async fn a_url_that_names_no_version_follows_its_content() {
    let (user, repository) = (User::new(), Repository::start(&[]).await);
    let source = json!({"chart": format!("{}/latest.tgz", repository.url())});
    for version in ["1.0.0", "2.0.0"] {
        fs::rename(pack(&repository.directory(), "app", version), repository.directory().join("latest.tgz")).unwrap();
        assert_eq!(user.version(&source).await, version);
        assert_eq!(user.version(&source).await, version);
    }
}

#[tokio::test]
async fn a_version_that_is_published_again_is_seen_on_request() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let first = user.chart(&repository.app("1.0.0")).await;
    let again = keelson_e2e::ChartDirectory::create(user.home.directory(), "app").values("again: true");
    fs::copy(again.archive(), repository.directory().join("app-1.0.0.tgz")).unwrap();
    repository.index("").await;
    assert_eq!(user.chart(&repository.app("1.0.0")).await, first);

    user.provider.configure("revalidateCharts", true);
    assert_eq!(user.chart(&repository.app("1.0.0")).await["values"], json!({"again": true}));
}

#[tokio::test]
async fn any_damaged_file_in_the_cache_is_fetched_again() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let expected = user.chart(&repository.app("1.0.0")).await;
    let other = fs::read(pack(&user.path("other"), "app", "6.6.6")).unwrap();
    assert_eq!(user.cached_files().len(), 3, "an index, a pin and an archive");
    for file in user.cached_files() {
        let whole = fs::read(&file).unwrap();
        for damaged in [&whole[..whole.len() / 2], &other] {
            fs::write(&file, damaged).unwrap();
            assert_eq!(user.chart(&repository.app("1.0.0")).await, expected);
            assert_eq!(user.chart(&repository.app("^1")).await, expected);
            assert_eq!(fs::read(&file).unwrap(), whole, "{} is not repaired", file.display());
        }
    }
}

#[tokio::test]
async fn processes_fill_one_cache_at_the_same_time() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let source = repository.app("1.0.0");
    assert_eq!(join_all((0..8).map(|_| user.version(&source))).await, ["1.0.0"; 8]);
    drop(repository);
    assert_eq!(user.version(&source).await, "1.0.0");
    assert_eq!(user.cached_files().len(), 3);
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_done_without() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    user.provider.configure("cacheDir", user.write("a-file", ""));
    assert_eq!(user.version(&repository.app("1.0.0")).await, "1.0.0");
    assert!(user.cached_files().is_empty());
}
