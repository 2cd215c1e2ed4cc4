//! Rendering one small chart from a repository whose index has 30 MB.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use keelson_sandbox::toolchain::{Tool, run};
use keelson_sandbox::web::{Reply, WebServer};

use super::meter::Meter;
use super::results::Results;
use super::{Bench, Subject, cluster, isolate};

pub(super) const COLD: &str = "A chart from a 30 MB index, with an empty cache";
const WARM: &str = "A chart from a 30 MB index that has not changed";
const INDEX_BYTES: usize = 30_000_000;
const VERSIONS_PER_CHART: usize = 200;
const ETAG: &str = "\"1\"";

pub(super) fn measure(bench: &Bench, results: &mut Results) -> Result<()> {
    let (server, meter) = (serve(tempfile::tempdir()?.path())?, Meter::new()?);
    for _ in 0..bench.runs {
        for subject in bench.among(&[Subject::Keelson, Subject::Helm]) {
            let program = if subject == Subject::Helm { Tool::Helm4.path()? } else { bench.plugin.clone() };
            let home = tempfile::tempdir()?;
            for work in [COLD, WARM] {
                let mut command = meter.command(&program)?;
                command.args(["template", "found", "small", "--version", "^1", "--repo", &server.url()]);
                let manifest = run(isolate(&mut command, home.path()))?;
                ensure!(manifest.contains("name: found"), "{} rendered {manifest:?}", subject.label());
                results.record_usage(work, subject, meter.take()?);
            }
        }
    }
    Ok(())
}

/// Helm packs and indexes the one real chart. Made-up entries go in front of it.
fn serve(directory: &Path) -> Result<WebServer> {
    let helm = || Tool::Helm4.path().map(Command::new);
    run(isolate(helm()?.arg("package").arg(cluster::small_chart(directory)?), directory))?;
    run(isolate(helm()?.args(["repo", "index", "."]), directory))?;
    let real = fs::read_to_string(directory.join("index.yaml"))?;
    let (head, tail) = real.split_once("entries:\n").context("Helm's index has no entries")?;
    let mut index = format!("{head}entries:\n");
    for number in 0.. {
        if index.len() >= INDEX_BYTES {
            break;
        }
        index += &format!("  chart-{number}:\n");
        index.extend((0..VERSIONS_PER_CHART).rev().map(|version| entry(number, version)));
    }
    index += tail;
    let archive = fs::read(directory.join("small-1.0.0.tgz"))?;
    Ok(WebServer::start(None, move |request| match request.path() {
        "/index.yaml" if request.header("if-none-match") == Some(ETAG) => Reply::status(304),
        "/index.yaml" => Reply::ok(index.as_bytes()).header("etag", ETAG),
        _ => Reply::ok(archive.as_slice()),
    })?)
}

/// About a kilobyte, with the fields of a large public repository's entries.
fn entry(chart: usize, version: usize) -> String {
    let (name, digest) = (format!("chart-{chart}"), format!("f{:063x}", chart * VERSIONS_PER_CHART + version));
    let version = format!("{}.{}.0", version / 10, version % 10);
    format!(
        r#"  - annotations:
      category: Infrastructure
      images: |
        - name: {name}
          image: registry.example/library/{name}:{version}
        - name: exporter
          image: registry.example/library/{name}-exporter:{version}
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: {version}
    created: "2026-01-01T00:00:00.000000000Z"
    dependencies:
    - name: common
      repository: oci://registry.example/charts
      tags:
      - common
      version: 2.x.x
    description: An application that stores, indexes and serves data of many kinds,
      with replication, backups and metrics.
    digest: {digest}
    home: https://charts.example/{name}
    icon: https://charts.example/assets/{name}.png
    keywords:
    - database
    - cluster
    maintainers:
    - name: Example
      url: https://charts.example/maintainers
    name: {name}
    sources:
    - https://charts.example/sources/{name}
    urls:
    - {name}-{version}.tgz
    version: {version}
"#
    )
}
