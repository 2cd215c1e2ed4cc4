//! The objects that a step must leave in the cluster, as `helm template` gives them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use keelson_sandbox::toolchain::{Tool, run};
use keelson_sandbox::{Api, KUBERNETES_VERSION, eventually};
use serde_json::Value as Json;

use super::NAMESPACE;
use super::workloads::{Step, Workload};
use crate::bench::isolate;

const CRD: &str = "CustomResourceDefinition";
const REQUESTS_AT_ONCE: usize = 16;

#[derive(Clone, PartialEq)]
pub struct Object {
    /// The URL path of the object's list.
    pub collection: String,
    pub name: String,
    pub body: Json,
}

impl Object {
    pub fn path(&self) -> String {
        format!("{}/{}", self.collection, self.name)
    }

    pub fn is_crd(&self) -> bool {
        self.body["kind"] == CRD
    }
}

/// `api` only tells the names of the built-in kinds.
pub async fn expected(workload: &Workload, step: &Step, api: &Api, scratch: &Path) -> Result<Vec<Object>> {
    let first = workload.release_names().next().context("a workload has a release")?;
    fs::write(scratch.join("values.json"), step.values.to_string())?;
    let mut helm = Command::new(Tool::Helm4.path()?);
    helm.args(["template", &first]).arg(&workload.chart).args(["--values", "values.json", "--namespace", NAMESPACE]);
    helm.args(["--include-crds", "--no-hooks", "--kube-version", KUBERNETES_VERSION]);
    let rendered = run(isolate(&mut helm, scratch))?;
    let mut bodies = Vec::new();
    for name in workload.release_names() {
        for document in rendered.replace(&first, &name).split("\n---") {
            bodies.extend(Some(keelson_yaml::to_json(document)?).filter(Json::is_object));
        }
    }
    let kinds = kinds(&bodies, api).await?;
    bodies.into_iter().map(|body| locate(body, &kinds)).collect()
}

/// The plural and whether it is namespaced, by API version and kind.
type Kinds = BTreeMap<(String, String), (String, bool)>;

fn text(value: &Json) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

async fn kinds(bodies: &[Json], api: &Api) -> Result<Kinds> {
    let mut kinds = Kinds::new();
    for version in bodies.iter().map(|body| text(&body["apiVersion"])).collect::<BTreeSet<_>>() {
        let served = api.get(&root(&version)).await?.unwrap_or_default();
        for resource in
            served["resources"].as_array().into_iter().flatten().filter(|it| !text(&it["name"]).contains('/'))
        {
            kinds.insert(
                (version.clone(), text(&resource["kind"])),
                (text(&resource["name"]), resource["namespaced"] == true),
            );
        }
    }
    for spec in bodies.iter().filter(|body| body["kind"] == CRD).map(|crd| &crd["spec"]) {
        for version in spec["versions"].as_array().into_iter().flatten() {
            let key = (format!("{}/{}", text(&spec["group"]), text(&version["name"])), text(&spec["names"]["kind"]));
            kinds.insert(key, (text(&spec["names"]["plural"]), spec["scope"] == "Namespaced"));
        }
    }
    Ok(kinds)
}

fn locate(body: Json, kinds: &Kinds) -> Result<Object> {
    let key = (text(&body["apiVersion"]), text(&body["kind"]));
    let (plural, namespaced) = kinds.get(&key).with_context(|| format!("nothing serves {key:?}"))?;
    let namespace = body["metadata"]["namespace"].as_str().unwrap_or(NAMESPACE);
    let scope = if *namespaced { format!("/namespaces/{namespace}") } else { String::new() };
    Ok(Object { collection: format!("{}{scope}/{plural}", root(&key.0)), name: text(&body["metadata"]["name"]), body })
}

pub async fn ensure_present(objects: &[Object], api: &Api) -> Result<()> {
    let mut live = BTreeSet::new();
    for collection in objects.iter().map(|object| &object.collection).collect::<BTreeSet<_>>() {
        live.extend(api.list_metadata(collection).await?.iter().map(|it| (collection, text(&it["metadata"]["name"]))));
    }
    for object in objects {
        ensure!(live.contains(&(&object.collection, object.name.clone())), "{} was not made", object.path());
    }
    Ok(())
}

/// The API server's floor: CRDs until they are established, then the rest, with no other request.
pub async fn send(objects: &[Object], api: &Api) -> Result<()> {
    let (crds, rest): (Vec<_>, Vec<_>) = objects.iter().partition(|object| object.is_crd());
    let apply = async |objects: &[&Object]| {
        let requests =
            stream::iter(objects).map(async |object| api.apply(&object.path(), "bench", &object.body).await.map(drop));
        requests.buffer_unordered(REQUESTS_AT_ONCE).try_collect::<()>().await
    };
    apply(&crds).await?;
    for crd in crds {
        // Discovery lists a kind once it is established, and is far smaller than the CRD.
        let spec = &crd.body["spec"];
        let served = spec["versions"].as_array().and_then(|all| all.iter().find(|version| version["served"] == true));
        let discovery =
            format!("/apis/{}/{}", text(&spec["group"]), text(&served.context("a CRD serves nothing")?["name"]));
        let lists_it = |found: &Json| {
            found["resources"].as_array().is_some_and(|all| all.iter().any(|it| it["name"] == spec["names"]["plural"]))
        };
        eventually("a CRD is established", async || {
            api.get(&discovery).await.ok().flatten().is_some_and(|it| lists_it(&it))
        })
        .await;
    }
    apply(&rest).await
}
