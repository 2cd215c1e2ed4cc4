//! `dependencyUpdate`, against what `helm dependency` makes of the same chart.

use std::fs;

use keelson_e2e::{ChartDirectory, Json, config_map, documents, json};

use crate::support::*;

fn depending(user: &User, name: &str, dependencies: Json) -> ChartDirectory {
    let metadata = json!({"apiVersion": "v2", "name": name, "version": "1.0.0", "dependencies": dependencies});
    ChartDirectory::create(user.home.directory(), name).file("Chart.yaml", metadata.to_string())
}

fn updated(chart: impl serde::Serialize) -> Json {
    json!({"chart": chart, "dependencyUpdate": true})
}

async fn objects(user: &User, source: &Json) -> Vec<Json> {
    let rendered = user.provider.invoke("template", source.clone()).await.unwrap_or_else(|error| panic!("{error}"));
    documents(rendered["manifest"].as_str().unwrap())
}

async fn versions(user: &User, source: &Json) -> Vec<Json> {
    objects(user, source).await.iter().map(|object| object["data"]["version"].clone()).collect()
}

#[tokio::test]
async fn path_repository_and_registry_dependencies_render_as_after_helms_update() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0", "1.5.0", "2.0.0"]).await);
    let registry = Registry::plain_with_passwords().await;
    for version in ["3.0.0", "3.1.0"] {
        registry.push("team", &pack(&user.path("packed"), "db", version)).await;
    }
    user.helm().run(format!("registry login {} {}", registry.host, registry.helm_flags())).await;
    user.helm().run(format!("repo add mine {}", repository.url())).await;
    ChartDirectory::create(user.home.directory(), "sibling").template("a.yaml", config_map("sibling", "x"));
    let dependencies = json!([
        {"name": "sibling", "version": "1.x", "repository": "file://../sibling"},
        {"name": "app", "alias": "one", "version": "^1", "repository": repository.url()},
        {"name": "app", "alias": "two", "version": "2.0.0", "repository": "@mine"},
        {"name": "db", "version": "~3.0.0", "repository": format!("oci://{}/team", registry.host)},
    ]);
    let chart = depending(&user, "parent", dependencies);
    let error = user.provider.invoke("template", json!({"chart": chart})).await.unwrap_err();
    assert!(error.contains("sibling") && error.contains("dependencyUpdate"), "{error}");

    let ours = objects(&user, &with(updated(&chart), json!({"plainHttp": true}))).await;
    assert_eq!(files_below(chart.path()), [chart.path().join("Chart.yaml")]);
    assert_eq!(ours.len(), 4);
    user.helm().run("dependency update parent --plain-http").await;
    assert_eq!(ours, documents(&user.helm().run("template release-name parent").await));
}

#[tokio::test]
async fn the_lock_file_is_honoured_while_it_fits() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let needing = |range: &str| json!([{"name": "app", "version": range, "repository": repository.url()}]);
    let chart = depending(&user, "parent", needing("^1"));
    user.helm().run("dependency update parent").await;
    repository.publish("app", &["1.1.0", "2.0.0"]).await;
    repository.take_paths();
    assert_eq!(versions(&user, &updated(&chart)).await, ["1.0.0"]);
    assert!(repository.take_paths().is_empty(), "what is in charts/ is not fetched");

    depending(&user, "parent", needing("^2"));
    assert_eq!(versions(&user, &updated(&chart)).await, ["2.0.0"]);

    depending(&user, "parent", needing("^1")).remove("charts/app-1.0.0.tgz");
    assert_eq!(versions(&user, &updated(&chart)).await, ["1.0.0"]);
    let locked = user.chart(&updated(&chart)).await;
    chart.remove("Chart.lock");
    assert_eq!(versions(&user, &updated(&chart)).await, ["1.1.0"]);
    assert_ne!(user.chart(&updated(&chart)).await["digest"], locked["digest"]);
}

#[tokio::test]
async fn a_path_dependency_gets_its_own_dependencies_and_counts_in_the_digest() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    let inner = depending(&user, "inner", json!([{"name": "app", "version": "*", "repository": repository.url()}]));
    let chart = depending(&user, "parent", json!([{"name": "inner", "repository": "file://../inner"}]));
    assert_eq!(versions(&user, &updated(&chart)).await, ["1.0.0"]);
    let before = user.chart(&updated(&chart)).await;
    inner.values("changed: true");
    assert_ne!(user.chart(&updated(&chart)).await["digest"], before["digest"]);
}

#[tokio::test]
async fn credentials_reach_only_the_dependencies_on_their_host() {
    let (user, private, public) =
        (User::new(), Repository::start(&["1.0.0"]).await, Repository::start(&["2.0.0"]).await);
    private.require(basic_header());
    let dependencies = json!([
        {"name": "app", "alias": "a", "version": "^1", "repository": private.url()},
        {"name": "app", "alias": "b", "version": "^2", "repository": public.url()},
    ]);
    let source = with(updated(depending(&user, "parent", dependencies)), json!({"repositoryOpts": login()}));
    user.is_refused(&source, &["dependency \"app\" of parent", "401"]).await;
    let source = with(source, json!({"repositoryOpts": {"repo": private.url()}}));
    assert_eq!(versions(&user, &source).await, ["1.0.0", "2.0.0"]);
    assert!(public.server.take_requests().iter().all(|request| request.header("authorization").is_none()));
}

#[tokio::test]
async fn a_dependency_that_cannot_be_had_is_named() {
    let (user, repository) = (User::new(), Repository::start(&["1.0.0"]).await);
    depending(&user, "loop", json!([{"name": "loop", "version": "*", "repository": "file://."}]));
    let cases = [
        (json!({"name": "app", "version": "^5", "repository": repository.url()}), "the nearest are 1.0.0"),
        (json!({"name": "app", "version": "1.0.0"}), "names no repository"),
        (json!({"name": "app", "version": "*", "repository": "file://../absent"}), "absent does not exist"),
        (json!({"name": "loop", "version": "^2", "repository": "file://../loop"}), "holds loop 1.0.0"),
        (json!({"name": "loop", "version": "*", "repository": "file://../loop"}), "depends on itself"),
    ];
    for (dependency, words) in cases {
        user.is_refused(&updated(depending(&user, "parent", json!([dependency]))), &["of parent", words]).await;
    }
    let packed = depending(&user, "parent", json!([{"name": "loop", "repository": "file://loop"}])).archive();
    fs::copy(packed, repository.directory().join("parent.tgz")).unwrap();
    user.is_refused(&updated(format!("{}/parent.tgz", repository.url())), &["only an unpacked chart"]).await;
}
