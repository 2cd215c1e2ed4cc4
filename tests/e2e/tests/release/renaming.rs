//! A replacement keeps the release, whatever has become of the resource's URN. The engine is the subject.

use keelson_e2e::*;

const ALIAS: &str = "aliases=[pulumi.Alias(name='app')]";
const REPLACE: &str = "up --replace **Release::*";

/// A stack, and a chart whose object is named after the release, so that a second release would be no conflict.
struct Site {
    t: Test,
    stack: Stack,
    chart: ChartDirectory,
}

impl Site {
    async fn new() -> Self {
        let t = Test::new().await;
        let chart = t.chart("app").template("map.yaml", config_map("{{ .Release.Name }}", "{{ .Values.value }}"));
        Self { stack: t.stack(Language::Python).await, chart, t }
    }

    /// With the resource `app`, which has no `name`. Also returns the UID of its object.
    async fn installed() -> (Self, Json) {
        let site = Self::new().await;
        site.declare("app", "1", "").up().await.succeeds();
        let uid = site.t.uid("ConfigMap", "app").await;
        (site, uid)
    }

    fn declare(&self, name: &str, value: &str, options: &str) -> &Stack {
        self.stack.code(format!(
            "keelson.Release('{name}', chart='{}', values={{'value': '{value}'}}, opts=pulumi.ResourceOptions({options}))",
            self.chart
        ))
    }

    async fn assert_only_the_first_release(&self, uid: &Json) {
        assert_eq!(self.t.names("ConfigMap").await, ["app"]);
        assert_eq!(&self.t.uid("ConfigMap", "app").await, uid);
        assert_eq!(self.t.history("app").await.last().unwrap(), "deployed");
    }
}

fn urn(name: &str) -> String {
    format!("urn:pulumi:test::project::{RELEASE}::{name}")
}

#[tokio::test]
async fn a_release_that_was_renamed_and_given_a_parent_is_resumed_by_a_replacement() {
    let (site, uid) = Site::installed().await;
    let parent = "parent=pulumi.ComponentResource('my:index:Site', 'site')";
    site.declare("web", "1", &format!("{parent}, aliases=['{}']", urn("app"))).up().await.succeeds();
    assert_eq!(site.t.history("app").await, ["deployed"]);

    site.declare("web", "1", parent).run(REPLACE).await.does(Op::Replace, "web");
    site.assert_only_the_first_release(&uid).await;
    site.stack.destroy().await.succeeds();
    assert_eq!(site.t.names("ConfigMap").await, [""; 0]);
}

#[tokio::test]
async fn a_release_that_is_renamed_and_replaced_in_one_run_stays() {
    let (site, uid) = Site::installed().await;
    site.stack.cli(format!("state taint {} --yes", urn("app"))).await;
    site.declare("web", "1", ALIAS).up().await.does(Op::Replace, "web");
    site.assert_only_the_first_release(&uid).await;
}

#[tokio::test]
async fn the_typescript_sdk_also_tells_a_replacement_of_its_aliases() {
    let t = Test::new().await;
    let chart = t.chart("app").template("map.yaml", config_map("{{ .Release.Name }}", "1"));
    let stack = t.stack(Language::TypeScript).await;
    let declare = |name: &str, aliases: &str| {
        stack.code(format!(
            "const parent = new pulumi.ComponentResource('my:index:Site', 'site');
             new keelson.Release('{name}', {{chart: '{chart}'}}, {{parent, aliases: [{aliases}]}});"
        ))
    };
    declare("app", "").up().await.succeeds();
    declare("web", "{name: 'app'}").run(REPLACE).await.does(Op::Replace, "web");
    assert_eq!(t.names("ConfigMap").await, ["app"]);
}

#[tokio::test]
async fn replace_on_changes_keeps_a_release_whose_stack_and_resource_have_just_been_renamed() {
    let (site, uid) = Site::installed().await;
    site.stack.cli("stack rename other").await;
    site.stack.cli("state rename urn:pulumi:other::project::keelson:index:Release::app web --yes").await;
    site.declare("web", "2", "replace_on_changes=['values']").up().await.does(Op::Replace, "web");
    site.assert_only_the_first_release(&uid).await;
    assert_eq!(site.t.get("ConfigMap", "app").await["data"]["value"], "2");
}

#[tokio::test]
async fn a_release_is_resumed_after_its_stack_was_renamed() {
    let (site, uid) = Site::installed().await;
    site.stack.cli("stack rename other").await;
    site.stack.run(REPLACE).await.fails_with(["exists already", "renamed"]);
    site.stack.up().await.succeeds();
    site.stack.run("up --target-replace **Release::app").await.does(Op::Replace, "app");
    site.assert_only_the_first_release(&uid).await;
}

#[tokio::test]
async fn a_release_is_resumed_after_it_was_moved_to_another_project() {
    let (site, uid) = Site::installed().await;
    site.stack.write("Pulumi.yaml", "name: other\nruntime: python\n");
    site.stack.init().await;
    site.stack.cli(format!("state move --source organization/project/test --dest test --yes {}", urn("app"))).await;
    site.stack.up().await.succeeds();
    site.stack.run(REPLACE).await.does(Op::Replace, "app");
    site.assert_only_the_first_release(&uid).await;
}

#[tokio::test]
async fn a_replacement_keeps_the_namespace_of_an_earlier_context() {
    let (site, uid) = Site::installed().await;
    let (t, elsewhere) = (&site.t, site.t.create_namespace(&site.t.unique("elsewhere")).await);
    t.write("kubeconfig", t.kubeconfig(t.sandbox().admin()).replace(t.id(), elsewhere.namespace()));
    site.stack.run(REPLACE).await.does(Op::Replace, "app");
    site.declare("app", "2", "replace_on_changes=['values']").up().await.does(Op::Replace, "app");
    site.assert_only_the_first_release(&uid).await;
    assert_eq!(elsewhere.names("ConfigMap").await, [""; 0]);
}

#[tokio::test]
async fn a_release_that_was_imported_under_another_name_is_resumed() {
    let site = Site::new().await;
    site.t.helm4().run(format!("install app {} --set-string value=1", site.chart)).await;
    let uid = site.t.uid("ConfigMap", "app").await;
    site.stack.run(format!("import {RELEASE} web app --protect=false --generate-code=false")).await.succeeds();
    site.declare("web", "1", "").up().await.succeeds();
    assert_eq!(site.t.history("app").await, ["deployed"]);
    site.stack.run(REPLACE).await.does(Op::Replace, "web");
    site.assert_only_the_first_release(&uid).await;
}

/// The engine makes no call that shows the old state before it deletes it.
#[tokio::test]
async fn a_release_that_its_replacement_could_not_find_is_not_uninstalled() {
    let (site, uid) = Site::installed().await;
    site.stack.cli(format!("state rename {} web --yes", urn("app"))).await;
    site.declare("web", "1", "").run(REPLACE).await.fails_with(["is not uninstalled", "`name` to \"app\""]);
    site.stack.up().await.fails_with(["is not uninstalled"]);

    site.stack.code("").release("web", json!({"chart": site.chart, "name": "app"})).up().await.succeeds();
    site.assert_only_the_first_release(&uid).await;
}
