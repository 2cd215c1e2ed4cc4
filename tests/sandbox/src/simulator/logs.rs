//! The kubelet's endpoint from which the API server fetches a container's log.

use std::sync::Arc;

use http::{Request, Response};
use hyper::body::Incoming;
use serde_json::Value;

use super::elements;
use super::script::{LOGS, annotation};
use crate::Api;
use crate::server::{Body, Handler, query_parameter, respond};

pub(super) struct Logs(pub Api);

impl Handler for Logs {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Option<Response<Body>> {
        let uri = request.into_parts().0.uri;
        let ["", "containerLogs", namespace, pod, container] = uri.path().split('/').collect::<Vec<_>>()[..] else {
            return Some(respond(404, "text/plain", "404 page not found"));
        };
        let pod = self.0.get(&format!("/api/v1/namespaces/{namespace}/pods/{pod}")).await.ok()?.unwrap_or_default();
        Some(match log(&pod, container, uri.query().unwrap_or_default()) {
            Ok(log) => respond(200, "text/plain", log),
            Err(refusal) => respond(400, "text/plain", refusal),
        })
    }
}

fn log(pod: &Value, container: &str, query: &str) -> Result<String, String> {
    let mut statuses =
        ["initContainerStatuses", "containerStatuses"].iter().flat_map(|key| elements(&pod["status"][key]));
    let status = statuses.find(|status| status["name"] == container).unwrap_or(&Value::Null);
    let (current, previous) = (&status["state"], &status["lastState"]);
    let state = match query_parameter(query, "previous") {
        Some("true") if previous["terminated"].is_null() => {
            return Err(format!("previous terminated container {container:?} not found"));
        }
        Some("true") => previous,
        _ if !current.is_null() && current["waiting"].is_null() => current,
        _ if !previous["terminated"].is_null() => previous,
        _ => return Err(format!("container {container:?} is waiting to start")),
    };
    let usual = match state["terminated"]["exitCode"].as_u64() {
        Some(1..) => format!("starting {container}\nfatal: simulated failure of {container}\n"),
        _ => format!("starting {container}\n"),
    };
    let lines: Vec<_> = annotation(pod, LOGS).unwrap_or(&usual).split_inclusive('\n').collect();
    let tail = query_parameter(query, "tailLines").and_then(|count| count.parse().ok()).unwrap_or(usize::MAX);
    Ok(lines[lines.len().saturating_sub(tail)..].concat())
}
