//! A small JSON client of the Kubernetes API, which shares no code with the product that it checks.

use std::time::Duration;

use anyhow::Result;
use futures::{Stream, StreamExt, TryStreamExt};
use http::Method;
use serde_json::Value;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use crate::{Access, Credential, background};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
const JSON: &str = "application/json";

/// An answer of the API server that is not a success.
#[derive(Debug)]
pub struct ApiError {
    pub code: u16,
    request: String,
    body: String,
}

impl ApiError {
    /// The HTTP status behind an error of [`Api`], if the server answered at all.
    pub fn code_of(error: &anyhow::Error) -> Option<u16> {
        error.downcast_ref::<Self>().map(|error| error.code)
    }
}

impl std::fmt::Display for ApiError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} answered {}: {}", self.request, self.code, self.body)
    }
}

impl std::error::Error for ApiError {}

/// A client that takes URL paths, such as `/api/v1/namespaces/default/pods`. It is cheap to clone, and works from any
/// runtime.
#[derive(Clone, Debug)]
pub struct Api {
    client: reqwest::Client,
    access: Access,
}

impl Api {
    pub fn new(access: &Access) -> Result<Self> {
        let mut client = access.anonymous_client()?.user_agent("sandbox");
        if let Credential::Certificate(identity) = &access.credential {
            let pem = format!("{}{}", identity.key, identity.certificate);
            client = client.identity(reqwest::Identity::from_pem(pem.as_bytes())?);
        }
        Ok(Self { client: client.build()?, access: access.clone() })
    }

    /// An object or a list, or `None` if there is no such thing.
    pub async fn get(&self, path: &str) -> Result<Option<Value>> {
        unless_absent(json(self.request(Method::GET, path)).await)
    }

    /// The items of a list; none if the server does not know the kind.
    pub async fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(items(self.get(path).await?))
    }

    /// Like [`list`](Self::list), but each item has only its metadata.
    pub async fn list_metadata(&self, path: &str) -> Result<Vec<Value>> {
        let accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
        Ok(items(unless_absent(json(self.request(Method::GET, path).header("accept", accept)).await)?))
    }

    /// A body that is not JSON, such as a log.
    pub async fn text(&self, path: &str) -> Result<String> {
        text(self.request(Method::GET, path)).await
    }

    pub async fn create(&self, collection: &str, object: &Value) -> Result<Value> {
        self.write(Method::POST, collection, JSON, object).await
    }

    pub async fn replace(&self, path: &str, object: &Value) -> Result<Value> {
        self.write(Method::PUT, path, JSON, object).await
    }

    /// Sends a JSON merge patch.
    pub async fn patch(&self, path: &str, patch: &Value) -> Result<Value> {
        self.write(Method::PATCH, path, "application/merge-patch+json", patch).await
    }

    /// Applies on the server as `manager`, taking over conflicting fields.
    pub async fn apply(&self, path: &str, manager: &str, object: &Value) -> Result<Value> {
        let path = format!("{path}?fieldManager={manager}&force=true");
        self.write(Method::PATCH, &path, "application/apply-patch+yaml", object).await
    }

    /// Starts a deletion. What is already gone is no error.
    pub async fn delete(&self, path: &str) -> Result<()> {
        unless_absent(json(self.request(Method::DELETE, path)).await).map(drop)
    }

    /// The events of a watch, which starts with an `ADDED` for everything that exists.
    pub async fn watch(&self, collection: &str) -> Result<impl Stream<Item = Result<Value>> + Unpin + use<>> {
        // Without a version the server waits for its cache to catch up, which with this etcd takes a write to the kind.
        let request = self.request(Method::GET, collection).query(&[("watch", "true"), ("resourceVersion", "0")]);
        let response = background::spawn(send(request)).await??;
        let lines = FramedRead::new(
            StreamReader::new(response.bytes_stream().map_err(std::io::Error::other)),
            LinesCodec::new(),
        );
        Ok(lines.map(|line| Ok(serde_json::from_str(&line?)?)))
    }

    async fn write(&self, method: Method, path: &str, content_type: &str, body: &Value) -> Result<Value> {
        json(self.request(method, path).header("content-type", content_type).body(body.to_string())).await
    }

    fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.access.server));
        match self.access.token() {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }
}

async fn json(request: reqwest::RequestBuilder) -> Result<Value> {
    let body = text(request).await?;
    let mut parser = serde_json::Deserializer::from_str(&body);
    // Some tests make CRDs that are deeper than the default limit.
    parser.disable_recursion_limit();
    Ok(serde::Deserialize::deserialize(&mut parser)?)
}

async fn text(request: reqwest::RequestBuilder) -> Result<String> {
    // A pooled connection dies with the runtime that opened it, and each test has its own.
    background::spawn(async move { Ok(send(request.timeout(REQUEST_TIMEOUT)).await?.text().await?) }).await?
}

async fn send(request: reqwest::RequestBuilder) -> Result<reqwest::Response> {
    let (client, request) = request.build_split();
    let request = request?;
    let description = format!("{} {}", request.method(), request.url().path());
    let response = client.execute(request).await?;
    if response.status().is_success() {
        return Ok(response);
    }
    let code = response.status().as_u16();
    Err(ApiError { code, request: description, body: response.text().await.unwrap_or_default() }.into())
}

fn unless_absent(answer: Result<Value>) -> Result<Option<Value>> {
    match answer {
        Err(error) if ApiError::code_of(&error) == Some(404) => Ok(None),
        answer => answer.map(Some),
    }
}

fn items(list: Option<Value>) -> Vec<Value> {
    match list.map(|mut list| list["items"].take()) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}
