//! A local chart is shared for as long as its files stay the same.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use keelson_chart::Chart;
use keelson_chart_source::{Event, Request, Settings, Sources};
use tempfile::TempDir;

fn chart_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("templates")).unwrap();
    fs::write(directory.path().join("Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}").unwrap();
    fs::write(directory.path().join("values.yaml"), "a: 1").unwrap();
    fs::write(directory.path().join(".helmignore"), "*.bak").unwrap();
    directory
}

fn request(path: &Path) -> Request {
    Request { chart: path.display().to_string(), ..Request::default() }
}

async fn load(sources: &Sources, path: &Path) -> Arc<Chart> {
    sources.resolve(&request(path), &|_| ()).await.unwrap()
}

#[tokio::test]
async fn a_hundred_callers_share_one_chart() {
    let (sources, directory) = (Sources::new(Settings::default()), chart_directory());
    let charts = join_all((0..100).map(|_| load(&sources, directory.path()))).await;
    fs::write(directory.path().join("values.bak"), "ignored").unwrap();
    let later = load(&sources, directory.path()).await;
    assert!(charts.iter().all(|chart| Arc::ptr_eq(chart, &later)));
}

#[tokio::test]
async fn every_change_is_seen_whether_it_comes_at_once_or_later() {
    for pause in [Duration::ZERO, Duration::from_millis(50)] {
        let (sources, directory) = (Sources::new(Settings::default()), chart_directory());
        let edits = [("values.yaml", Some("a: 2")), ("templates/new.yaml", Some("")), ("values.yaml", None)];
        for (name, text) in edits {
            tokio::time::sleep(pause).await;
            let before = load(&sources, directory.path()).await;
            let path = directory.path().join(name);
            text.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
            assert_ne!(load(&sources, directory.path()).await.digest(), before.digest(), "{name} after {pause:?}");
        }
    }
}

#[tokio::test]
async fn a_version_that_a_path_cannot_honour_draws_a_warning() {
    let (sources, directory, events) = (Sources::new(Settings::default()), chart_directory(), Mutex::new(Vec::new()));
    for version in ["^1", "2.0.0"] {
        let request = Request { version: Some(version.into()), ..request(directory.path()) };
        sources.resolve(&request, &|event| events.lock().unwrap().push(event)).await.unwrap();
    }
    let [Event::Warning(warning)] = &events.into_inner().unwrap()[..] else { panic!("there is one warning") };
    assert!(warning.contains("\"2.0.0\" is ignored") && warning.contains("app 1.0.0"), "{warning}");
}
