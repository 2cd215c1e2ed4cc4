//! Large and deep CRDs: the bounds on what is in flight, progress and Cancel.

use std::time::Duration;

use keelson_e2e::*;

use crate::{assert_at_rest, crd_with_spec, declare};

for_release_and_chart!(
    a_crd_nested_forty_deep_has_no_false_diff,
    crds_in_flight_stay_within_both_bounds,
    cancel_stops_the_stream
);

const MAX_COUNT: usize = 8;
const MAX_BYTES: usize = 2 << 20;

fn is_crd_write(request: &Exchange) -> bool {
    request.is_write() && request.touches("customresourcedefinitions")
}

/// CRDs named `Kind0` and up, each with a description of this many bytes.
fn many(t: &Test, numbers: std::ops::Range<usize>, bytes: usize) -> String {
    let schema = json!({"type": "object", "description": "x".repeat(bytes)});
    numbers
        .map(|number| format!("---\n{}\n", crd_with_spec(&t.group(), &format!("Kind{number}"), schema.clone())))
        .collect()
}

async fn a_crd_nested_forty_deep_has_no_false_diff(resource: &str) {
    let t = Test::new().await;
    let deep = |kind: &str, maximum: u32| {
        let leaf = json!({"type": "number", "minimum": 0, "maximum": maximum, "multipleOf": 0.5});
        let level = |inner| json!({"type": "array", "items": {"type": "object", "properties": {"next": inner}}});
        crd_with_spec(
            &t.group(),
            kind,
            json!({"type": "object", "properties": {"next": (0..42).fold(leaf, |inner, _| level(inner))}}),
        )
        .to_string()
    };
    let chart = t.chart("app").crd("deep.yaml", deep("Static", 65535)).template("deep.yaml", deep("Templated", 65535));
    let proxy = t.proxy();
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.connect(proxy.access()).up().await.succeeds();
    assert_at_rest(&stack).await;

    chart.crd("deep.yaml", deep("Static", 4095)).template("deep.yaml", deep("Templated", 4095));
    assert!(!stack.preview().await.succeeds().changes().is_empty());
    stack.up().await.succeeds();
    for plural in ["statics", "templateds"] {
        let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{}", t.group());
        assert!(t.api().text(&path).await.unwrap().contains("4095"), "{plural}");
    }
    assert_at_rest(&stack).await;
    assert!(proxy.matching(|request| request.path.starts_with("/openapi")).is_empty());
}

async fn crds_in_flight_stay_within_both_bounds(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").crd("small.yaml", many(&t, 0..10, 10)).crd("large.yaml", many(&t, 10..14, 600_000));
    chart.template("templated.yaml", many(&t, 14..24, 10));
    let proxy = t.proxy();
    proxy.inject(|request| is_crd_write(request).then_some(Fault::Delay(Duration::from_millis(300))));
    let stack = declare(&t, resource, json!({"chart": chart}));
    let up = stack.connect(proxy.access()).up().await;

    assert!(up.succeeds().messages(Severity::Status).iter().any(|line| line.contains("CRDs")), "{up}");
    let peak = proxy.peak(is_crd_write);
    assert!((2..=MAX_COUNT).contains(&peak.requests) && peak.bytes <= MAX_BYTES, "{peak:?}");
    assert_eq!(proxy.matching(is_crd_write).len(), 24);

    proxy.clear();
    crate::upgrade(&stack, &chart).await.succeeds();
    assert!(proxy.matching(is_crd_write).is_empty());
}

async fn cancel_stops_the_stream(resource: &str) {
    let t = Test::new().await;
    let proxy = t.proxy();
    proxy.inject(|request| is_crd_write(request).then_some(Fault::Stall));
    let stack = declare(&t, resource, json!({"chart": t.chart("app").crd("all.yaml", many(&t, 0..30, 10))}));
    let up = stack.connect(proxy.access()).start_up();

    eventually("the first chunk is sent", async || proxy.matching(is_crd_write).len() >= MAX_COUNT).await;
    up.cancel().await;
    up.finish().await.fails_with(["cancel"]);
    assert_eq!(proxy.matching(is_crd_write).len(), MAX_COUNT);
}
