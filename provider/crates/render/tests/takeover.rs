//! What another tool has generated stays, whatever the seed draws in its place. Some seeds draw by accident what stands
//! elsewhere in the chart, so many are tried.

use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use jiff::Timestamp;
use keelson_chart::RenderOptions;
use keelson_chart_source::{Settings, Sources};
use keelson_cluster::Operation;
use keelson_objects::Object;
use keelson_redact::Redactor;
use keelson_render::generated::{Continuity, Earlier, Kept, Revised};
use keelson_render::{Chance, Inputs, Render, RenderContext, Renderer};
use keelson_schema::ChartSource;
use serde_json::json;

const SEEDS: usize = 100;

const PASSWORDS: &str = r#"
{{- $password := randAlphaNum 16 }}
apiVersion: v1
kind: Secret
metadata: {name: passwords}
data:
  plain: {{ $password | b64enc }}
  twice: {{ randAlphaNum 32 | b64enc | b64enc }}
  bytes: {{ randBytes 16 }}
  hashed: {{ randAlphaNum 8 | sha256sum | b64enc }}
  joined: {{ print (randAlpha 1) (randNumeric 9) | b64enc }}
  url: {{ printf "db://app:%s@host/%s" $password uuidv4 | b64enc }}
"#;

/// As for a rule that a password has a character of each class.
const CLASSES: &str = r#"
apiVersion: v1
kind: Secret
metadata: {name: classes}
data:
{{- range until 4 }}
  user{{ . }}: {{ print (randAlpha 1 | upper) (randNumeric 1) (randAlphaNum 10) (randAscii 1) (randAlpha 2) | b64enc }}
{{- end }}
"#;

const NUMBERS: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: numbers}
data:
  schedule: "{{ randInt 0 60 }} {{ randInt 0 24 }} * * {{ randInt 0 7 }}"
  zone: zone-{{ randInt 1 4 }}
  port: "3{{ randNumeric 3 }}"
  shard: "{{ randNumeric 1 }}"
"#;

const BESIDE_NUMBERS: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: beside}
data:
  joined: "{{ randInt 0 10 }}{{ randInt 0 10 }}{{ randAlphaNum 12 }}"
  constant: "id=1{{ randInt 0 10 }}:{{ randAlphaNum 12 }}"
  negative: "x={{ randInt -9 0 }}:{{ randAlphaNum 12 }}"
  pin: "{{ range until 6 }}{{ randInt 0 10 }}{{ end }}"
"#;

const NAMED: &str = "
apiVersion: v1
kind: ConfigMap
metadata:
  name: named-{{ randAlphaNum 5 | lower }}
";

const PODS: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata:
      annotations:
        checksum: {{ include `app/templates/0.yaml` . | sha256sum | quote }}
";

async fn renderer(templates: &[&str]) -> Renderer {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(directory.path().join(name), text).unwrap();
    std::fs::create_dir(directory.path().join("templates")).unwrap();
    write("Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    templates.iter().enumerate().for_each(|(index, text)| write(&format!("templates/{index}.yaml"), text));
    let source = ChartSource { chart: directory.path().display().to_string(), ..ChartSource::default() };
    let inputs = Inputs { json: json!({}), secret: Vec::new(), unknown: Vec::new(), assets: Vec::new() };
    let sources = Arc::new(Sources::new(Settings::default()));
    Renderer::prepare(&sources, &Redactor::default(), &operation(), &source, inputs).await.unwrap().unwrap()
}

fn operation() -> Operation {
    Operation::silent(Duration::from_secs(600))
}

async fn render(renderer: &Renderer, seed: &str, kept: Option<Kept>) -> Render {
    let (seed, now) = (digest(&SHA256, seed.as_bytes()).as_ref().try_into().unwrap(), Timestamp::UNIX_EPOCH);
    let revised = Some(Revised { at: now, is_provisional: false });
    let context = RenderContext {
        options: RenderOptions::new("app", "default"),
        cluster: None,
        chance: Chance { seed, now, in_local_zone: false },
        continuity: kept.map(|kept| Continuity { kept, revised, is_seed_provisional: false }),
        unseen: None,
    };
    renderer.render(&operation(), &context).await.unwrap().unwrap()
}

fn objects(render: &Render) -> Vec<Object> {
    render.objects().map(|it| it.unwrap().object).collect()
}

async fn assert_kept(templates: &[&str]) {
    let mut changed = Vec::new();
    for seed in 0..SEEDS {
        let renderer = renderer(templates).await;
        let (seed, before) = (seed.to_string(), objects(&render(&renderer, &format!("earlier {seed}"), None).await));
        let earlier: Vec<_> = before.iter().map(|it| Earlier { object: it.clone(), is_foreign: true }).collect();
        let (mut kept, first) = (Kept::default(), render(&renderer, &seed, Some(Kept::default())).await);
        kept.revise(&first.survey, &earlier, "default", Timestamp::UNIX_EPOCH);
        let after = objects(&render(&renderer, &seed, Some(kept)).await);
        assert_eq!(before.len(), after.len());
        for (before, after) in before.iter().zip(&after).filter(|(before, after)| before.value() != after.value()) {
            changed.push(format!("seed {seed}: {} became {}", before.value(), after.value()));
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn passwords_a_name_and_a_checksum() {
    assert_kept(&[PASSWORDS, NAMED, PODS]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn passwords_with_single_characters() {
    assert_kept(&[CLASSES, PODS]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn small_numbers() {
    assert_kept(&[NUMBERS, PODS]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn passwords_beside_numbers() {
    assert_kept(&[BESIDE_NUMBERS]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_digit_of_a_number_counts_as_generated() {
    let data = "first: '{{ div (randInt 1000 10000) 1000 }}', last: '{{ mod (randInt 1000 10000) 10 }}'";
    let template = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: it}}, data: {{{data}}}}}");
    let renderer = renderer(&[&template]).await;
    for seed in 0..SEEDS {
        let traced = render(&renderer, &seed.to_string(), None).await.objects().next().unwrap().unwrap();
        assert_eq!(traced.origins.random.len(), 2, "seed {seed}");
    }
}
