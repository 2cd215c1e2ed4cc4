//! Replacing the children of a Chart or a Manifest loses no object and no generated value, also after a rename.

use keelson_e2e::*;

struct Shop {
    t: Test,
    stack: Stack,
    chart: ChartDirectory,
}

impl Shop {
    /// With the Chart `app`, which has no `name`, and the Manifest `plain`.
    async fn installed() -> Self {
        let t = Test::new().await;
        let all = config_map("{{ .Release.Name }}", "{{ randAlphaNum 20 }}") + &crd(&t.group(), "Widget");
        let shop = Self { chart: t.chart("app").template("all.yaml", all), stack: t.stack(Language::Python).await, t };
        shop.stack.declare(MANIFEST, "plain", json!({"yaml": config_map("plain", "1")}));
        shop.declare("'app'").up().await.succeeds();
        shop
    }

    fn declare(&self, arguments: &str) -> &Stack {
        self.stack.code(format!("keelson.Chart({arguments}, chart='{}')", self.chart))
    }

    /// The UID and the data of each object.
    async fn objects(&self) -> Vec<[Json; 2]> {
        let mut objects = self.t.list("ConfigMap").await;
        objects.retain(|object| object["metadata"]["name"] != "kube-root-ca.crt");
        objects.push(self.t.get("CustomResourceDefinition", &format!("widgets.{}", self.t.group())).await);
        objects.into_iter().map(|mut object| [object["metadata"]["uid"].take(), object["data"].take()]).collect()
    }
}

const RENAMED: &str = "'web', opts=pulumi.ResourceOptions(aliases=[pulumi.Alias(name='app')])";

#[tokio::test]
async fn a_replaced_state_keeps_the_generated_values_and_never_changes_the_name() {
    let shop = Shop::installed().await;
    let before = shop.objects().await;
    shop.stack.run("up --replace **::app:state").await.does(Op::Replace, "app:state");
    assert_eq!(shop.objects().await, before);

    shop.declare(RENAMED).run("up --replace **::web:state").await.fails_with(["Set `name` to \"app\""]);
    shop.declare(&format!("{RENAMED}, name='app'")).up().await.succeeds();
    assert_eq!(shop.objects().await, before);
}

#[tokio::test]
async fn replacing_every_child_of_a_renamed_chart_deletes_nothing() {
    let shop = Shop::installed().await;
    let uid = shop.t.uid("ConfigMap", "app").await;
    shop.declare(RENAMED).up().await.succeeds();
    shop.stack.run("up --replace **::web:**").await.fails_with(["are not deleted", "`name` to \"app\""]);
    shop.stack.up().await.fails_with(["are not deleted"]);
    shop.declare(&format!("{RENAMED}, name='app'")).up().await.succeeds();
    assert_eq!(shop.t.names("ConfigMap").await, ["app", "plain"]);
    assert_eq!(shop.t.uid("ConfigMap", "app").await, uid);
}

#[tokio::test]
async fn children_are_resumed_after_their_stack_was_renamed() {
    let shop = Shop::installed().await;
    let before = shop.objects().await;
    shop.stack.cli("stack rename other").await;
    shop.stack.run("up --replace **::app:state").await.succeeds();
    assert_eq!(shop.objects().await, before);
    shop.stack.run("up --replace **::app:** --replace **::plain:**").await.does(Op::Replace, "plain:end");
    assert_eq!(shop.objects().await, before);
}

#[tokio::test]
async fn a_crd_whose_child_alone_is_replaced_stays() {
    let shop = Shop::installed().await;
    let before = shop.objects().await;
    let run = shop.stack.run("up --target-replace **:Crd::**").await;
    assert!(run.succeeds().changes().iter().any(|(op, _)| *op == Op::Replace), "{run}");
    assert_eq!(shop.objects().await, before);
}
