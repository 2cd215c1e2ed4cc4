//! The proxy's handling of one request.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::Result;
use bytes::Bytes;
use futures::TryStreamExt;
use http::request::Parts;
use http::{Request, Response, header};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use tokio::sync::watch;

use super::{Exchange, Fault};
use crate::server::{Body, Handler, respond};
use crate::{Access, background};

pub(super) type Rule = Box<dyn FnMut(&Exchange) -> Option<Fault> + Send>;

pub(super) struct Relay {
    upstream: String,
    client: reqwest::Client,
    pub rule: Mutex<Option<Rule>>,
    pub log: watch::Sender<Vec<Exchange>>,
}

impl Relay {
    pub fn new(upstream: &Access) -> Result<Self> {
        let client = upstream.anonymous_client()?.build()?;
        Ok(Self { upstream: upstream.server.clone(), client, rule: Mutex::default(), log: watch::Sender::default() })
    }

    /// Records the request and asks the rule about it, in one step so that indexes follow the rule's calls.
    fn admit(self: &Arc<Self>, request: &Parts, body: Bytes) -> (Entry, Option<Fault>) {
        let mut rule = self.rule.lock().expect("a rule does not panic");
        let mut exchange = Exchange {
            index: self.log.borrow().len(),
            method: request.method.clone(),
            path: request.uri.path().to_owned(),
            query: request.uri.query().unwrap_or_default().to_owned(),
            headers: request.headers.clone(),
            body,
            fault: None,
            status: None,
            response_bytes: 0,
            started: Instant::now(),
            finished: None,
        };
        let fault = rule.as_mut().and_then(|rule| rule(&exchange));
        exchange.fault.clone_from(&fault);
        let entry = Entry { relay: self.clone(), index: exchange.index, started: exchange.started };
        self.log.send_modify(|log| log.push(exchange));
        (entry, fault)
    }

    async fn forward(&self, mut request: Parts, body: Bytes, entry: Entry) -> Option<Response<Body>> {
        for name in [header::HOST, header::CONNECTION, header::TRANSFER_ENCODING, header::CONTENT_LENGTH] {
            request.headers.remove(name);
        }
        let url = format!("{}{}", self.upstream, request.uri.path_and_query()?);
        let answer = self.client.request(request.method, url).headers(request.headers).body(body).send().await.ok()?;
        entry.update(|exchange| exchange.status = Some(answer.status().as_u16()));
        let mut response = Response::builder().status(answer.status());
        response.headers_mut()?.clone_from(answer.headers());
        let frames = answer.bytes_stream().map_err(anyhow::Error::from).map_ok(move |chunk| {
            entry.update(|exchange| exchange.response_bytes += chunk.len());
            Frame::data(chunk)
        });
        response.body(StreamBody::new(frames).boxed_unsync()).ok()
    }
}

impl Handler for Relay {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Option<Response<Body>> {
        let (mut request, body) = request.into_parts();
        let body = body.collect().await.ok()?.to_bytes();
        let (entry, fault) = self.admit(&request, body.clone());
        let _in_flight = InFlight(entry.clone());
        if matches!(fault, Some(Fault::Without(_))) {
            request.headers.remove(header::ACCEPT_ENCODING);
        }
        let forward = async move { self.forward(request, body, entry).await };
        match fault {
            None => forward.await,
            Some(Fault::Delay(delay)) => {
                tokio::time::sleep(delay).await;
                forward.await
            }
            Some(Fault::Without(fields)) => without(forward.await?, fields).await,
            Some(Fault::LostReply) => forward.await.and(None),
            Some(Fault::StalledReply) => {
                // Detached, so that the work is done even if the client goes away.
                background::spawn(async move { drop(forward.await) }).detach();
                std::future::pending().await
            }
            Some(Fault::Stall) => std::future::pending().await,
            Some(fault) => fault.response(),
        }
    }
}

async fn without(response: Response<Body>, fields: &[&str]) -> Option<Response<Body>> {
    let code = response.status().as_u16();
    let body = response.into_body().collect().await.ok()?.to_bytes();
    let Ok(mut reply) = serde_json::from_slice::<serde_json::Value>(&body) else {
        return Some(respond(code, "application/octet-stream", body));
    };
    for place in ["", "/metadata"] {
        if let Some(map) = reply.pointer_mut(place).and_then(|it| it.as_object_mut()) {
            map.retain(|field, _| !fields.contains(&field.as_str()));
        }
    }
    Some(respond(code, "application/json", reply.to_string()))
}

/// An exchange's place in the log.
#[derive(Clone)]
struct Entry {
    relay: Arc<Relay>,
    index: usize,
    /// Tells the exchange from the one that has its index after the log was cleared.
    started: Instant,
}

impl Entry {
    fn update(&self, change: impl FnOnce(&mut Exchange)) {
        self.relay.log.send_if_modified(|log| {
            log.get_mut(self.index).filter(|exchange| exchange.started == self.started).map(change).is_some()
        });
    }
}

/// Marks the exchange as finished, however its handling ends.
struct InFlight(Entry);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.update(|exchange| exchange.finished = Some(Instant::now()));
    }
}
