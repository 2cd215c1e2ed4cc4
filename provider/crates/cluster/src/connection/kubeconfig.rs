//! Finding a kubeconfig, and the entries in it that a connection names.

use std::env;
use std::path::{Path, PathBuf};

use keelson_limits::read::{self, MAX_SETTINGS_BYTES};
use kube::config::{self, AuthInfo};

use super::document::parse;
use super::user_entry::UserEntry;
use super::{Connection, ConnectionError, Kubeconfig};

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The cluster and the user that a kubeconfig gives.
#[derive(Default)]
pub(super) struct Entries {
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub cluster: config::Cluster,
    pub user: AuthInfo,
    /// Where the user is defined, if that is a file.
    pub user_entry: Option<UserEntry>,
}

pub(super) fn load(connection: &Connection) -> Result<Entries, ConnectionError> {
    match &connection.kubeconfig {
        Kubeconfig::None => Ok(Entries::default()),
        Kubeconfig::InCluster => in_cluster(),
        Kubeconfig::Ambient => ambient(connection),
        Kubeconfig::Paths(paths) => from_files(paths, connection),
        Kubeconfig::Contents(text) => {
            let chosen = parse(text.as_bytes()).and_then(|file| choose(file, Vec::new(), connection));
            chosen.map_err(|problem| unusable("the kubeconfig", problem))
        }
    }
}

fn unusable(origin: &str, problem: impl Into<String>) -> ConnectionError {
    ConnectionError::Kubeconfig { origin: origin.to_owned(), problem: problem.into() }
}

fn ambient(connection: &Connection) -> Result<Entries, ConnectionError> {
    let listed = env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
    let paths: Vec<PathBuf> = match &listed {
        Some(list) => env::split_paths(list).collect(),
        None => env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
    };
    let existing: Vec<PathBuf> = paths.iter().filter(|path| path.exists()).cloned().collect();
    if !existing.is_empty() {
        return from_files(&existing, connection);
    }
    let names_entries = listed.is_some() || connection.context.is_some() || connection.cluster.is_some();
    if !names_entries && env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
        return in_cluster();
    }
    Err(unusable(&describe(&paths), "there is no such file. Set the provider's `kubeconfig`, or KUBECONFIG"))
}

fn describe(paths: &[PathBuf]) -> String {
    let names: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    format!("the kubeconfig {}", names.join(", ")).trim_end().to_owned()
}

fn from_files(paths: &[PathBuf], connection: &Connection) -> Result<Entries, ConnectionError> {
    let (mut merged, mut users) = (config::Kubeconfig::default(), Vec::new());
    for path in paths {
        let failed = |problem: String| unusable(&describe(std::slice::from_ref(path)), problem);
        let bytes = read::file(path, MAX_SETTINGS_BYTES).map_err(|error| failed(error.to_string()))?;
        let mut file = parse(&bytes).map_err(failed)?;
        anchor(&mut file, path.parent().unwrap_or(Path::new("")));
        // A pipe can be neither read again nor written.
        users.extend(
            file.auth_infos.iter().map(|user| (user.name.clone(), Some(path.clone()).filter(|path| path.is_file()))),
        );
        merged = merged.merge(file).map_err(|error| failed(error.to_string()))?;
    }
    choose(merged, users, connection).map_err(|problem| unusable(&describe(paths), problem))
}

/// Makes the paths in a file relative to the file's directory.
fn anchor(file: &mut config::Kubeconfig, directory: &Path) {
    let resolve = |path: &mut Option<String>| {
        *path = path.take().map(|path| directory.join(path).display().to_string());
    };
    for cluster in file.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        resolve(&mut cluster.certificate_authority);
    }
    for user in file.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        resolve(&mut user.client_certificate);
        resolve(&mut user.client_key);
        resolve(&mut user.token_file);
        let command = user.exec.as_mut().map(|exec| &mut exec.command);
        if let Some(command) = command.filter(|name| name.as_ref().is_some_and(|n| n.contains(std::path::is_separator)))
        {
            resolve(command);
        }
    }
}

/// `origins` has the name and the file of each user, of which the first counts.
fn choose(
    file: config::Kubeconfig,
    origins: Vec<(String, Option<PathBuf>)>,
    connection: &Connection,
) -> Result<Entries, String> {
    if file.clusters.is_empty() {
        return Err("it is empty, or defines no cluster".to_owned());
    }
    let contexts: Vec<_> = file.contexts.into_iter().map(|named| (named.name, named.context)).collect();
    let Some(name) = connection.context.clone().or(file.current_context) else {
        return Err(format!("it has no current context. Set the provider's `context`; {}", choices(&contexts)));
    };
    let context = find("context", &name, contexts)?;
    let clusters = file.clusters.into_iter().map(|named| (named.name, named.cluster)).collect();
    let cluster = find("cluster", connection.cluster.as_ref().unwrap_or(&context.cluster), clusters)?;
    let origin = origins.into_iter().find(|(name, _)| Some(name) == context.user.as_ref());
    let user_entry = origin.and_then(|(name, path)| Some(UserEntry { path: path?, name }));
    let user = match context.user {
        Some(user) => {
            find("user", &user, file.auth_infos.into_iter().map(|named| (named.name, named.auth_info)).collect())?
        }
        None => AuthInfo::default(),
    };
    Ok(Entries { context: Some(name), namespace: context.namespace, cluster, user, user_entry })
}

fn find<T: Default>(what: &str, name: &str, mut entries: Vec<(String, Option<T>)>) -> Result<T, String> {
    match entries.iter().position(|(candidate, _)| candidate == name) {
        Some(index) => Ok(entries.swap_remove(index).1.unwrap_or_default()),
        None => Err(format!("it has no {what} named {name:?}; {}", choices(&entries))),
    }
}

fn choices<T>(entries: &[(String, T)]) -> String {
    let names: Vec<&str> = entries.iter().take(20).map(|(name, _)| name.as_str()).collect();
    if names.is_empty() { "it has none".to_owned() } else { format!("it has {}", names.join(", ")) }
}

fn in_cluster() -> Result<Entries, ConnectionError> {
    match (env::var("KUBERNETES_SERVICE_HOST"), env::var("KUBERNETES_SERVICE_PORT")) {
        (Ok(host), Ok(port)) => Ok(service_account(&host, &port, Path::new(SERVICE_ACCOUNT))),
        _ => Err(unusable(
            "the pod's service account",
            "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not set, so this is not a pod",
        )),
    }
}

fn service_account(host: &str, port: &str, directory: &Path) -> Entries {
    let file = |name: &str| Some(directory.join(name).display().to_string());
    let server = if host.contains(':') { format!("https://[{host}]:{port}") } else { format!("https://{host}:{port}") };
    Entries {
        context: None,
        namespace: std::fs::read_to_string(directory.join("namespace")).ok().map(|name| name.trim().to_owned()),
        cluster: config::Cluster { server: Some(server), certificate_authority: file("ca.crt"), ..Default::default() },
        user: AuthInfo { token_file: file("token"), ..Default::default() },
        user_entry: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_uses_its_mounted_account_and_brackets_an_ipv6_host() {
        let mount = tempfile::tempdir().unwrap();
        std::fs::write(mount.path().join("namespace"), "team\n").unwrap();
        let entries = service_account("::1", "443", mount.path());
        assert_eq!(entries.cluster.server.as_deref(), Some("https://[::1]:443"));
        assert_eq!(entries.namespace.as_deref(), Some("team"));
        assert_eq!(entries.user.token_file.map(PathBuf::from), Some(mount.path().join("token")));
    }
}
