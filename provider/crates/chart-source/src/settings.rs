//! What holds for every chart of a process, and where Helm, Docker and GnuPG keep their files.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use crate::Credentials;

/// The default follows the environment as Helm does. A path that is `None` is not used.
#[derive(Debug, Clone)]
pub struct Settings {
    pub cache_dir: Option<PathBuf>,
    /// Helm's `repositories.yaml`.
    pub repository_config: Option<PathBuf>,
    /// Helm's registry logins.
    pub registry_config: Option<PathBuf>,
    /// Docker's `config.json`, which is read for hosts that Helm has no login for.
    pub docker_config: Option<PathBuf>,
    /// Logins by registry host. They come before the stored ones.
    pub registry_logins: Vec<(String, Credentials)>,
    /// How long a server or a credential helper may stay silent.
    pub stall_timeout: Duration,
    /// Ask the source about exact versions too, in case one was published again.
    pub revalidate_pinned: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let helm_file = |name: &str| Some(helm_config_dir()?.join(name));
        let docker_dir = variable("DOCKER_CONFIG").or_else(|| in_home(".docker"));
        Self {
            cache_dir: variable("KEELSON_CACHE_DIR").or_else(|| Some(user_cache_dir()?.join("keelson"))),
            repository_config: variable("HELM_REPOSITORY_CONFIG").or_else(|| helm_file("repositories.yaml")),
            registry_config: variable("HELM_REGISTRY_CONFIG").or_else(|| helm_file("registry/config.json")),
            docker_config: docker_dir.map(|dir| dir.join("config.json")),
            registry_logins: Vec::new(),
            stall_timeout: Duration::from_secs(30),
            revalidate_pinned: false,
        }
    }
}

pub(crate) fn default_keyring() -> PathBuf {
    variable("GNUPGHOME").or_else(|| in_home(".gnupg")).unwrap_or_default().join("pubring.gpg")
}

fn helm_config_dir() -> Option<PathBuf> {
    let platform = || match env::consts::OS {
        "macos" => in_home("Library/Preferences"),
        "windows" => variable("APPDATA"),
        _ => in_home(".config"),
    };
    variable("HELM_CONFIG_HOME").or_else(|| Some(variable("XDG_CONFIG_HOME").or_else(platform)?.join("helm")))
}

fn user_cache_dir() -> Option<PathBuf> {
    variable("XDG_CACHE_HOME").or_else(|| match env::consts::OS {
        "macos" => in_home("Library/Caches"),
        "windows" => variable("LOCALAPPDATA"),
        _ => in_home(".cache"),
    })
}

fn in_home(path: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(path))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
