//! A chart repository that `helm repo index` keeps.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use keelson_e2e::{ChartDirectory, Helm, HelmVersion, Home, Json, json};
use keelson_sandbox::web::{Reply, Request, WebServer};
use rustls::ServerConfig;

type Filter = Box<dyn FnMut(&Request, Reply) -> Reply + Send>;

pub struct Repository {
    home: Home,
    filter: Arc<Mutex<Filter>>,
    pub server: WebServer,
}

/// Writes `NAME-VERSION.tgz`: a chart of one ConfigMap, which holds its version.
pub fn pack(directory: &Path, name: &str, version: &str) -> PathBuf {
    let scratch = tempfile::tempdir().unwrap();
    let chart = ChartDirectory::create(scratch.path(), name).version(version).values("replicas: 2");
    chart.template(
        "version.yaml",
        r#"
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "{{ .Release.Name }}-{{ .Chart.Name }}"}
        data: {version: "{{ .Chart.Version }}"}
        "#,
    );
    let archive = directory.join(format!("{name}-{version}.tgz"));
    fs::create_dir_all(directory).unwrap();
    fs::copy(chart.archive(), &archive).unwrap();
    archive
}

impl Repository {
    /// With these versions of the chart `app`.
    pub async fn start(versions: &[&str]) -> Self {
        Self::start_with(None, versions).await
    }

    pub async fn start_with(tls: Option<ServerConfig>, versions: &[&str]) -> Self {
        let home = Home::new();
        let filter: Arc<Mutex<Filter>> = Arc::new(Mutex::new(Box::new(|_, reply| reply)));
        let (root, chosen) = (home.directory().to_owned(), Arc::clone(&filter));
        let server = WebServer::start(tls, move |request| chosen.lock().unwrap()(request, serve(&root, request)));
        let repository = Self { home, filter, server: server.unwrap() };
        repository.publish("app", versions).await;
        repository
    }

    pub fn url(&self) -> String {
        format!("{}/charts", self.server.url())
    }

    pub fn directory(&self) -> PathBuf {
        self.home.directory().join("charts")
    }

    /// The inputs that ask for a version of `app`. An empty one is the newest.
    pub fn app(&self, version: &str) -> Json {
        json!({"chart": "app", "version": version, "repositoryOpts": {"repo": self.url()}})
    }

    pub async fn publish(&self, name: &str, versions: &[&str]) {
        for version in versions {
            pack(&self.directory(), name, version);
        }
        self.index("").await;
    }

    pub async fn index(&self, flags: &str) {
        fs::create_dir_all(self.directory()).unwrap();
        Helm::new(&self.home, HelmVersion::V4).run(format!("repo index charts {flags}")).await;
    }

    /// From now on, each answer passes through `filter`.
    pub fn filter(&self, filter: impl FnMut(&Request, Reply) -> Reply + Send + 'static) {
        *self.filter.lock().unwrap() = Box::new(filter);
    }

    /// Spoils the answers for paths that end in `suffix`.
    pub fn spoil(&self, suffix: &'static str, mut spoil: impl FnMut(Reply) -> Reply + Send + 'static) {
        self.filter(move |request, reply| if request.path().ends_with(suffix) { spoil(reply) } else { reply });
    }

    pub fn heal(&self) {
        self.filter(|_, reply| reply);
    }

    /// Refuses requests whose `Authorization` is not this.
    pub fn require(&self, authorization: String) {
        self.filter(move |request, reply| match request.header("authorization") {
            Some(given) if given == authorization => reply,
            _ => Reply::status(401),
        });
    }

    /// The files asked for since this was last called.
    pub fn take_paths(&self) -> Vec<String> {
        self.server.take_requests().iter().map(|request| request.path().replace("/charts/", "")).collect()
    }
}

fn serve(root: &Path, request: &Request) -> Reply {
    let path = request.path().find("/charts/").map_or("", |at| &request.path()[at + 1..]);
    let Ok(body) = fs::read(root.join(path)) else { return Reply::status(404) };
    let etag = format!("\"{:x}\"", BuildHasherDefault::<DefaultHasher>::default().hash_one(&body));
    let reply = if request.header("if-none-match") == Some(&etag) { Reply::status(304) } else { Reply::ok(body) };
    reply.header("etag", etag)
}
