//! The `values` command, on charts written to show one rule after another.

use std::collections::BTreeSet;
use std::fs;

use keelson_e2e::{ChartDirectory, Engine, Json, dedent, json, plugin_path};
use keelson_sandbox::toolchain::run;

use crate::workbench::{Workbench, faulty, python};

fn inferred_chart(bench: &Workbench) -> ChartDirectory {
    let chart = ChartDirectory::create(bench.home.directory(), "shop")
        .file(
            "Chart.yaml",
            "apiVersion: v2\nname: shop\nversion: 1.0.0\n\
             dependencies: [{name: store, version: 1.0.0, alias: db, condition: db.enabled}]\n",
        )
        .values(
            r#"
            # Ends a comment */ and a docstring """ and a line \
            replicas: 1
            image:
              # an example for the key before
              # -- Where the image is.
              repository: shop
              tag: "1.0"
            ## @param script Run at the start
            script: |
              # Not a comment.
              replicas: 2
            class: a # A keyword.
            str: b
            toString: d
            a.b/c-"d": c
            podAnnotations: {}
            settings:
              known: true
            db: {}
            "#,
        )
        .template(
            "all.yaml",
            "{{ .Values.nameOverride }}{{ with .Values.settings }}{{ toYaml . }}{{ end }}\
             {{ $image := .Values.image }}{{ $image.digest }}",
        );
    chart.subchart("store").values("auth:\n  user: me\nglobal:\n  zone: a\n");
    chart
}

fn chart_with_schema(bench: &Workbench) -> ChartDirectory {
    let schema = json!({
        "$ref": "#/$defs/values",
        "$defs": {
            "values": {"additionalProperties": false, "properties": {
                "mode": {"enum": ["fast", "sa\"fe"], "description": "From the schema."},
                "port": {"oneOf": [{"type": "integer"}, {"type": "string"}]},
                "weights": {"type": "object", "additionalProperties": {"type": "number"}},
                "level": {"type": "string", "oneOf": [{"const": "low"}, {"const": "high"}]},
                "login": {
                    "properties": {"user": {"type": "string"}}, "required": ["token"],
                    "dependencies": {"user": {"properties": {"password": {"type": "string"}}}},
                },
                "check": {"properties": {"path": {"type": "string"}}, "allOf": [{"$ref": "other.json"}]},
                "routes": {"type": "array", "items": {"$ref": "#/$defs/route"}},
            }},
            "route": {"additionalProperties": false, "properties": {"path": {"type": "string"}, "next": {"$ref": "#/$defs/route"}}},
        },
    });
    ChartDirectory::create(bench.home.directory(), "strict")
        .values("mode: fast\n")
        .file("values.schema.json", format!("\u{feff}{schema}"))
        .template("all.yaml", "{{ .Values.forbidden }}")
}

/// The type, whether it accepts the values, and the values.
fn cases() -> Vec<(&'static str, bool, Json)> {
    vec![
        (
            "shop_values",
            true,
            json!({"class": "x", "str": "y", "a.b/c-\"d\"": "z", "replicas": null, "image": {"tag": 2}}),
        ),
        ("shop_values", true, json!({"podAnnotations": {"any": "thing"}, "settings": {"other": [1]}})),
        ("shop_values", true, json!({"nameOverride": "x", "image": {"digest": "d"}})),
        (
            "shop_values",
            true,
            json!({"db": {"enabled": false, "auth": {"user": "u"}}, "global": {"zone": "b", "new": 1}}),
        ),
        ("shop_values", false, json!({"replicsa": 2})),
        ("shop_values", false, json!({"replicas": "two"})),
        ("shop_values", false, json!({"image": {"tag": "1", "repositroy": "x"}})),
        ("shop_values", false, json!({"db": {"auth": {"usr": "u"}}})),
        ("strict_values", true, json!({"mode": "sa\"fe", "port": "http", "weights": {"a": 1}})),
        ("strict_values", true, json!({"routes": [{"path": "/", "next": {"next": {}}}]})),
        ("strict_values", true, json!({"level": "low", "login": {"token": 1, "password": "p"}, "check": {"port": 1}})),
        ("strict_values", false, json!({"level": "middle"})),
        ("strict_values", false, json!({"login": {"usr": "u"}})),
        ("strict_values", false, json!({"mode": "slow"})),
        ("strict_values", false, json!({"weights": {"a": "heavy"}})),
        ("strict_values", false, json!({"routes": [{"paht": "/"}]})),
        ("strict_values", false, json!({"forbidden": 1})),
    ]
}

const TYPESCRIPT_PROGRAM: &str = r#"
    import * as pulumi from "@pulumi/pulumi";
    import * as keelson from "pulumi-keelson";
    import type { Values } from "./shop_values";

    const text = pulumi.output("x");
    const values: Values = {
      image: { tag: text },
      db: text.apply((user) => ({ auth: { user } })),
      script: new pulumi.asset.FileAsset("start.sh"),
    };
    export const release = () => new keelson.Release("a", { chart: "shop", values });
    export const chart = () => new keelson.Chart("b", { chart: "shop", values: { ...values, undeclared: 1 } });
    "#;

const PYTHON_PROGRAM: &str = r#"
    import pulumi
    import pulumi_keelson as keelson
    import strict_values
    from shop_values import Values, ValuesDb

    def declare(text: pulumi.Output[str], db: pulumi.Output[ValuesDb]) -> None:
        values: Values = {"image": {"tag": text}, "db": db, "script": pulumi.FileAsset("start.sh")}
        keelson.Release("a", chart="shop", values=values)
        keelson.Chart("b", chart="shop", values={**values, "undeclared": 1})

    print(Values(replicas=2), strict_values.Values(mode="fast"))
    "#;

#[test]
fn the_compilers_accept_what_a_chart_takes_and_refuse_the_rest() {
    let bench = Workbench::new();
    bench.type_values(inferred_chart(&bench).path(), "shop_values");
    bench.type_values(&chart_with_schema(&bench).archive(), "strict_values");
    bench.write("program.ts", dedent(TYPESCRIPT_PROGRAM));
    bench.write("program.py", dedent(PYTHON_PROGRAM));
    let mut modules = vec!["program".to_owned()];
    for (index, (types, is_accepted, values)) in cases().iter().enumerate() {
        modules.push(format!("{}_{index}", if *is_accepted { "good" } else { "bad" }));
        bench.write_values(&modules[index + 1], types, values);
    }
    let expected: BTreeSet<&str> = modules.iter().map(String::as_str).filter(|it| it.starts_with("bad")).collect();
    for findings in bench.check_modules(&modules) {
        assert_eq!(faulty(&findings), expected, "{findings:#?}");
    }
    let printed = run(bench.home.command(python(Engine::Oldest)).arg("program.py")).unwrap();
    assert_eq!(printed, "{'replicas': 2} {'mode': 'fast'}\n");
}

#[test]
fn comments_and_descriptions_become_docs() {
    let bench = Workbench::new();
    bench.type_values(inferred_chart(&bench).path(), "shop_values");
    bench.type_values(chart_with_schema(&bench).path(), "strict_values");
    let read = |name| fs::read_to_string(bench.path(name)).unwrap();
    let (typescript, python) = (read("shop_values.ts"), read("shop_values.py"));
    assert!(
        typescript
            .contains("/**\n     * Where the image is.\n     *\n     * Default: `\"shop\"`\n     */\n    repository?:")
    );
    assert!(python.contains("script: _Value[_t.Union[float, _Text]]\n    \"\"\"Run at the start\n"), "{python}");
    assert!(typescript.contains("* A keyword.\n") && !typescript.contains("* Not a comment"), "{typescript}");
    assert!(read("strict_values.py").contains("\"\"\"From the schema.\n"));
}

#[test]
fn a_mistake_is_named_and_the_old_output_is_kept() {
    let bench = Workbench::new();
    let chart = ChartDirectory::create(bench.home.directory(), "c");
    bench.write("old.ts", "old");
    let error = |arguments: &str| {
        let failure = run(bench.home.command(plugin_path()).arg("values").args(arguments.split(' '))).unwrap_err();
        failure.to_string().split_once(":\n").unwrap().1.to_owned()
    };
    assert!(error("./c").contains("--language"));
    assert!(error("./c --output values.go").contains("--language"));
    assert!(error("./absent --output old.ts").contains("absent"));
    chart.file("values.schema.json", "{");
    assert!(error("./c --output old.ts").contains("c/values.schema.json: it is not JSON"));

    let level = |n: usize| json!({"properties": {"a": {"$ref": format!("#/{}", n + 1)}, "b": {"$ref": format!("#/{}", n + 1)}}});
    let mut doubling: Json = (0..24).map(|n| (n.to_string(), level(n))).collect();
    doubling["$ref"] = "#/0".into();
    chart.file("values.schema.json", doubling.to_string());
    assert!(error("./c --output old.ts").contains("expand to more than"));
    assert_eq!(fs::read_to_string(bench.path("old.ts")).unwrap(), "old");
}
