//! The `oidc` auth provider, with an issuer that accepts each refresh token once.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use keelson_e2e::*;
use keelson_sandbox::Authority;
use keelson_sandbox::web::{Reply, WebServer};

use crate::unconnected;

struct Issuer {
    server: WebServer,
    authority: Authority,
    renewals: Arc<Mutex<u32>>,
}

impl Issuer {
    /// Its identity token is a service account's, which is a JWT that the cluster accepts.
    async fn start(t: &Test, secret: Option<&'static str>) -> Self {
        let (authority, renewals) = (Authority::new().unwrap(), Arc::new(Mutex::new(0)));
        let tls = (*authority.server(&["127.0.0.1"]).unwrap().server_config().unwrap()).clone();
        let (id_token, count) = (t.tenant().await.token().unwrap().to_owned(), renewals.clone());
        let server = WebServer::start(Some(tls), move |request| {
            let reply = |status, body: Json| {
                Reply { status, ..Reply::ok(body.to_string()) }.header("content-type", "application/json")
            };
            if request.path() == "/.well-known/openid-configuration" {
                return reply(200, json!({"token_endpoint": format!("https://{}/token", request.headers["host"])}));
            }
            let form: HashMap<_, _> = url::form_urlencoded::parse(request.body.as_bytes()).collect();
            let field = |name: &str| form.get(name).map(|value| &**value);
            let mut count = count.lock().unwrap();
            if (field("client_id"), field("client_secret")) != (Some("kubernetes"), secret) {
                return reply(401, json!({"error": "invalid_client"}));
            }
            if field("refresh_token") != Some(&format!("refresh-{count}")) {
                return reply(400, json!({"error": "invalid_grant"}));
            }
            *count += 1;
            reply(
                200,
                json!({"access_token": "unused", "id_token": id_token, "refresh_token": format!("refresh-{count}")}),
            )
        });
        Self { server: server.unwrap(), authority, renewals }
    }

    /// A kubeconfig in YAML, whose auth provider has these settings too.
    fn kubeconfig(&self, t: &Test, settings: &[(&str, &str)]) -> String {
        let mut rest: Json = serde_json::from_str(&t.kubeconfig(t.sandbox().admin())).unwrap();
        rest.as_object_mut().unwrap().remove("users");
        let rest: String = rest.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        let url = self.server.url();
        let usual = [("idp-issuer-url", &*url), ("client-id", "kubernetes"), ("refresh-token", "refresh-0")];
        let config: String =
            usual.iter().chain(settings).map(|(key, value)| format!("        {key}: {value}\n")).collect();
        format!(
            "# Mine.\n{rest}users:\n- name: sandbox\n  user:\n    auth-provider:\n      name: oidc\n      config:\n{config}"
        )
    }

    fn authority_data(&self) -> String {
        BASE64_STANDARD.encode(self.authority.certificate())
    }

    fn renewals(&self) -> u32 {
        *self.renewals.lock().unwrap()
    }
}

fn expired_token() -> String {
    format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":1}"#))
}

#[tokio::test]
async fn renewed_tokens_are_saved_so_that_the_next_run_and_kubectl_work() {
    let t = Test::new().await;
    let issuer = Issuer::start(&t, None).await;
    let authority = t.write("issuer.pem", issuer.authority.certificate());
    let before = issuer.kubeconfig(&t, &[("idp-certificate-authority", authority.to_str().unwrap())]);
    let (file, link) = (t.write("dotfiles/kubeconfig", &before), t.directory().join("link"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    let first = t.write("first", "current-context: sandbox\n");

    let stack = unconnected(&t);
    stack.configure("kubeconfig", [&first, &link]);
    for preview in futures::future::join_all([(); 3].map(|()| stack.preview())).await {
        preview.succeeds();
    }
    stack.up().await.succeeds();
    assert_eq!(issuer.renewals(), 1);

    let after = fs::read_to_string(&file).unwrap();
    let without_id_token: String = after.split_inclusive('\n').filter(|line| !line.contains("id-token")).collect();
    assert_eq!(without_id_token, before.replace("refresh-0", "refresh-1"));
    assert!(link.is_symlink() && fs::metadata(&file).unwrap().permissions().mode() & 0o777 == 0o640);
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);

    // kubectl uses the saved identity token, and without that the saved refresh token.
    for (text, renewals) in [(after, 1), (without_id_token, 2)] {
        fs::write(&file, text).unwrap();
        let mut kubectl = t.home().command(Tool::Kubectl.path().unwrap());
        kubectl.env("KUBECONFIG", &link).args(["get", "configmap", "settings"]);
        let output = tokio::process::Command::from(kubectl).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(issuer.renewals(), renewals);
    }
}

#[tokio::test]
async fn a_refresh_token_is_not_spent_unless_its_successor_can_be_saved() {
    let t = Test::new().await;
    let issuer = Issuer::start(&t, Some("hunter2")).await;
    let (authority, expired) = (issuer.authority_data(), expired_token());
    let settings =
        [("idp-certificate-authority-data", &*authority), ("client-secret", "hunter2"), ("id-token", &*expired)];
    let text = issuer.kubeconfig(&t, &settings);
    let stack = unconnected(&t);
    stack.configure("kubeconfig", &text).up().await.fails_with(["given as text", "path of a file"]);

    let lock = t.write("config.lock", "");
    stack.configure("kubeconfig", t.write("config", &text));
    stack.fork().configure("requestTimeout", 3).up().await.fails_with(["config.lock"]);
    assert_eq!(issuer.renewals(), 0);

    fs::remove_file(lock).unwrap();
    stack.up().await.succeeds();
    assert_eq!(issuer.renewals(), 1);

    t.write("config", &text);
    let run = stack.refresh().await;
    let said = run.fails_with(["invalid_grant", "Log in again"]).text();
    assert!(!said.contains("refresh-0") && !said.contains("hunter2"), "{said}");
}
