//! The real `distribution` registry, and a token service for it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P384_SHA384_FIXED_SIGNING, EcdsaKeyPair};
use base64::Engine as _;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use keelson_e2e::{Helm, HelmVersion, Home, Json, Tool, eventually, json};
use keelson_sandbox::web::{Reply, Request, WebServer};
use keelson_sandbox::{Authority, Identity};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tokio::sync::OnceCell;

use super::{PASSWORD, USERNAME, basic_header, pack};

pub const IDENTITY_TOKEN: &str = "s3cr3t-refresh+token";
const SERVICE: &str = "test registry";

pub struct Registry {
    home: Home,
    process: Child,
    /// With its port.
    pub host: String,
    tls: bool,
    tokens: Option<(Identity, WebServer)>,
}

impl Registry {
    /// TLS and tokens. Anyone may pull `public/app` 1.0.0, and only a login the versions of `private/app`.
    pub async fn shared() -> &'static Self {
        static SHARED: OnceCell<Registry> = OnceCell::const_new();
        let start = async || {
            let registry = Self::with_tokens().await;
            registry.publish("public", &["1.0.0"]).await;
            registry.publish("private", &["1.0.0", "1.2.0+build.5", "2.0.0", "3.0.0-rc.1"]).await;
            registry
        };
        SHARED.get_or_init(start).await
    }

    pub async fn with_tokens() -> Self {
        let (home, authority) = (Home::new(), Authority::new().unwrap());
        let identity = authority.server(&["127.0.0.1"]).unwrap();
        let (tls, signer) = ((*identity.server_config().unwrap()).clone(), identity.clone());
        let service = WebServer::start(Some(tls), move |request| grant(&signer, request)).unwrap();
        let realm = format!("{}/token", service.url());
        let auth =
            json!({"token": {"realm": realm, "service": SERVICE, "issuer": SERVICE, "rootcertbundle": "ca.pem"}});
        let mut registry = Self::start(home, Some((&authority, &identity)), auth).await;
        registry.tokens = Some((identity, service));
        registry
    }

    /// No TLS, and basic authentication.
    pub async fn plain_with_passwords() -> Self {
        let home = Home::new();
        let hash = bcrypt::hash(PASSWORD, 4).unwrap();
        fs::write(home.directory().join("htpasswd"), format!("{USERNAME}:{hash}\n")).unwrap();
        Self::start(home, None, json!({"htpasswd": {"realm": SERVICE, "path": "htpasswd"}})).await
    }

    async fn start(home: Home, tls: Option<(&Authority, &Identity)>, auth: Json) -> Self {
        let write = |name: &str, text: &str| fs::write(home.directory().join(name), text).unwrap();
        let storage = json!({"filesystem": {"rootdirectory": home.directory().join("storage")}});
        let mut config = json!({"version": "0.1", "storage": storage, "auth": auth, "http": {"addr": "127.0.0.1:0"}});
        if let Some((authority, identity)) = tls {
            write("ca.pem", authority.certificate());
            write("server.pem", &identity.certificate);
            write("server.key", &identity.key);
            config["http"]["tls"] = json!({"certificate": "server.pem", "key": "server.key"});
        }
        write("config.yaml", &config.to_string());
        let log = home.directory().join("log");
        let mut command = home.command(Tool::Registry.path().unwrap());
        command.args(["serve", "config.yaml"]).stdout(std::process::Stdio::null()).stderr(File::create(&log).unwrap());
        let mut registry =
            Self { process: command.spawn().unwrap(), home, host: String::new(), tls: tls.is_some(), tokens: None };
        let listening = regex::Regex::new(r"listening on (127\.0\.0\.1:\d+)\D").unwrap();
        eventually("the registry listens", async || {
            let log = fs::read_to_string(&log).unwrap();
            assert!(registry.process.try_wait().unwrap().is_none(), "the registry ended:\n{log}");
            listening.captures(&log).map(|found| registry.host = found[1].to_owned()).is_some()
        })
        .await;
        registry
    }

    pub fn ca_file(&self) -> PathBuf {
        self.home.directory().join("ca.pem")
    }

    pub fn storage(&self) -> PathBuf {
        self.home.directory().join("storage")
    }

    /// What `helm` needs in order to reach the registry and to log in.
    pub fn helm_flags(&self) -> String {
        let transport =
            if self.tls { format!("--ca-file {}", self.ca_file().display()) } else { "--plain-http".into() };
        format!("{transport} --username {USERNAME} --password {PASSWORD}")
    }

    /// The inputs that reach `path`, without a login.
    pub fn source(&self, path: &str) -> Json {
        let options = if self.tls { json!({"caFile": self.ca_file()}) } else { json!({}) };
        json!({"chart": format!("oci://{}/{path}", self.host), "plainHttp": !self.tls, "repositoryOpts": options})
    }

    pub async fn publish(&self, project: &str, versions: &[&str]) {
        for version in versions {
            self.push(project, &pack(self.home.directory(), "app", version)).await;
        }
    }

    pub async fn push(&self, project: &str, archive: &Path) {
        let push = format!("push {} oci://{}/{project} {}", archive.display(), self.host, self.helm_flags());
        Helm::new(&self.home, HelmVersion::V4).run(push).await;
    }

    /// The digest of a tag's manifest, as the registry has filed it.
    pub fn digest(&self, path: &str, tag: &str) -> String {
        let link = format!("docker/registry/v2/repositories/{path}/_manifests/tags/{tag}/current/link");
        fs::read_to_string(self.storage().join(link)).unwrap()
    }

    /// A bearer token for pulling `path`, which ends this many seconds from now.
    pub fn token(&self, path: &str, lifetime: i64) -> String {
        sign(
            &self.tokens.as_ref().unwrap().0,
            &[json!({"type": "repository", "name": path, "actions": ["pull"]})],
            lifetime,
        )
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn grant(signer: &Identity, request: &Request) -> Reply {
    let query = request.target.split_once('?').map_or(request.body.as_str(), |(_, query)| query);
    let fields: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
    let values =
        |wanted: &'static str| fields.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| &**value);
    let logged_in = match (request.header("authorization"), values("refresh_token").next()) {
        _ if values("service").next() != Some(SERVICE) => return Reply::status(400),
        (None, None) => false,
        (Some(header), None) if header == basic_header() => true,
        (None, Some(IDENTITY_TOKEN)) if request.method == "POST" => true,
        _ => return Reply::status(401),
    };
    // Helm tries OAuth's password grant first, and falls back as it would with many real services.
    if values("grant_type").next() == Some("password") {
        return Reply::status(404);
    }
    let scopes = values("scope").flat_map(str::split_whitespace).filter_map(|scope| {
        let (name, actions) = scope.strip_prefix("repository:")?.split_once(':')?;
        let actions: Vec<_> = actions.split(',').collect();
        (logged_in || name.starts_with("public/"))
            .then(|| json!({"type": "repository", "name": name, "actions": actions}))
    });
    let field = if request.method == "POST" { "access_token" } else { "token" };
    Reply::ok(json!({field: sign(signer, &scopes.collect::<Vec<_>>(), 3600)}).to_string())
}

fn sign(signer: &Identity, access: &[Json], lifetime: i64) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs().cast_signed();
    let certificate = CertificateDer::from_pem_slice(signer.certificate.as_bytes()).unwrap();
    let header = json!({"typ": "JWT", "alg": "ES384", "x5c": [BASE64_STANDARD.encode(certificate)]});
    let claims = json!({"iss": SERVICE, "aud": SERVICE, "sub": USERNAME, "exp": now + lifetime, "access": access});
    let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = PrivatePkcs8KeyDer::from_pem_slice(signer.key.as_bytes()).unwrap();
    let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P384_SHA384_FIXED_SIGNING, key.secret_pkcs8_der()).unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(key.sign(&SystemRandom::new(), signed.as_bytes()).unwrap()))
}
