//! Makes up a stack with one component of pulumi-kubernetes's, named `app`.

use keelson_e2e::*;

use crate::stand_in::StandIn;

pub const V3_CHART: &str = "kubernetes:helm.sh/v3:Chart";
pub const V4_CHART: &str = "kubernetes:helm.sh/v4:Chart";

const URN: &str = "urn:pulumi:test::project::";
const PROVIDER: &str = "pulumi:providers:kubernetes::default_4_32_0";

pub struct PeerComponent<'a> {
    test: &'a Test,
    /// The qualified type and the URN of what the next object is a child of.
    parent: (String, String),
    resources: Vec<Json>,
}

impl<'a> PeerComponent<'a> {
    pub fn new(test: &'a Test, type_token: &str) -> Self {
        let (stack, urn) = (format!("{URN}pulumi:pulumi:Stack::project-test"), format!("{URN}{type_token}::app"));
        let provider = format!("{URN}{PROVIDER}");
        let resources = vec![
            json!({"urn": stack, "type": "pulumi:pulumi:Stack"}),
            json!({"urn": provider, "type": "pulumi:providers:kubernetes", "custom": true, "id": "1", "inputs": {"version": "4.32.0"}}),
            json!({"urn": urn, "type": type_token, "parent": stack}),
        ];
        Self { test, parent: (type_token.to_owned(), urn), resources }
    }

    /// Puts the objects that follow under a further component.
    pub fn nest(&mut self, type_token: &str, name: &str) {
        let qualified = format!("{}${type_token}", self.parent.0);
        let urn = format!("{URN}{qualified}::{name}");
        self.resources.push(json!({"urn": urn, "type": type_token, "parent": self.parent.1}));
        self.parent = (qualified, urn);
    }

    /// Creates objects as pulumi-kubernetes does, each as a protected child.
    pub async fn make(&mut self, manifest: &str) {
        for mut object in documents(manifest) {
            let text = |value: &Json| value.as_str().unwrap().to_owned();
            let (version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
            let root = if version == "v1" { "/api/v1".to_owned() } else { format!("/apis/{version}") };
            let mut collection = format!("{root}/{}s", kind.to_lowercase());
            if !["CustomResourceDefinition", "ClusterRole"].contains(&kind.as_str()) {
                object["metadata"]["namespace"] = self.test.id().into();
                collection = format!("{root}/namespaces/{}/{}s", self.test.id(), kind.to_lowercase());
            }
            // Other tests' CRDs are not listed: some are too deep for this client.
            let (api, none) = (self.test.api(), format!("{collection}?labelSelector=absent"));
            eventually("the kind is served", async || api.get(&none).await.is_ok_and(|list| list.is_some())).await;
            let mut outputs =
                api.create(&format!("{collection}?fieldManager=pulumi-kubernetes"), &object).await.unwrap();
            outputs["__inputs"] = object.clone();

            let namespace = object["metadata"]["namespace"].as_str().map(|namespace| format!("{namespace}/"));
            let id = namespace.unwrap_or_default() + &text(&object["metadata"]["name"]);
            let token = format!("kubernetes:{}:{kind}", if version == "v1" { "core/v1" } else { &version });
            let (types, parent) = &self.parent;
            let prefix = if types == V4_CHART || types.contains("/v2:") { "app:" } else { "" };
            self.resources.push(json!({
                "urn": format!("{URN}{types}${token}::{prefix}{id}"), "type": token, "custom": true, "id": id,
                "parent": parent, "provider": format!("{URN}{PROVIDER}::1"), "protect": true,
                "inputs": object, "outputs": outputs,
            }));
        }
    }

    pub async fn load(self, engine: Engine) -> (Stack, StandIn) {
        let mut stack = Stack::new(self.test.home(), engine, Language::Python).await;
        stack.import_resources(self.resources).await;
        let stand_in = StandIn::attach(&mut stack, self.test).await;
        (stack, stand_in)
    }
}
