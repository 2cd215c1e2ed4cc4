//! The resources, and the choice among them by type token.

mod addresses;
mod diff;
pub mod release;
mod stored;

use anyhow::{Result, anyhow};
use keelson_pulumi_plugin::{
    CheckRequest, CheckResponse, ConstructRequest, ConstructResponse, CreateRequest, CreateResponse, DeleteRequest,
    DiffRequest, DiffResponse, ReadRequest, ReadResponse, UpdateRequest, UpdateResponse,
};

use keelson_schema::token;

use crate::call::Call;

/// A custom resource. To fail and stay in state, return [`keelson_pulumi_plugin::Error::partial`] as the error.
trait Resource {
    async fn check(call: &Call, request: CheckRequest) -> Result<CheckResponse>;
    async fn diff(call: &Call, request: DiffRequest) -> Result<DiffResponse>;
    async fn create(call: &Call, request: CreateRequest) -> Result<CreateResponse>;
    /// `None` removes the resource from state, so it needs proof of absence.
    async fn read(call: &Call, request: ReadRequest) -> Result<Option<ReadResponse>>;
    async fn update(call: &Call, request: UpdateRequest) -> Result<UpdateResponse>;
    async fn delete(call: &Call, request: DeleteRequest) -> Result<()>;
}

/// Defines a function that hands its request to the same method of the resource that the URN names.
macro_rules! route {
    ($($method:ident: $request:ty => $response:ty,)*) => {$(
        pub async fn $method(call: &Call, request: $request) -> Result<$response> {
            match request.urn.type_token() {
                token::RELEASE => Box::pin(<release::Release as Resource>::$method(call, request)).await,
                other => Err(unknown_type(other)),
            }
        }
    )*};
}

route! {
    check: CheckRequest => CheckResponse,
    diff: DiffRequest => DiffResponse,
    create: CreateRequest => CreateResponse,
    read: ReadRequest => Option<ReadResponse>,
    update: UpdateRequest => UpdateResponse,
    delete: DeleteRequest => (),
}

pub async fn construct(_call: &Call, _request: ConstructRequest) -> Result<ConstructResponse> {
    Err(unknown_type(""))
}

fn unknown_type(token: &str) -> anyhow::Error {
    let version = keelson_schema::pulumi::VERSION;
    anyhow!(
        "Keelson {version} has no resource type {token:?}: check its spelling, and that the plugin is as new as the SDK"
    )
}
