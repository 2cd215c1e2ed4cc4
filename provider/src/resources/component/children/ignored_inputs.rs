//! Holds the inputs that a component's `ignoreChanges` names. The engine applies that option only to custom resources,
//! so the component passes them through this one and uses what comes back.

use anyhow::Result;
use keelson_pulumi_plugin::{CreateRequest, CreateResponse, DiffRequest, DiffResponse, Map, UpdateRequest};

use super::Child;
use crate::call::Call;
use crate::resources::diff;

pub struct IgnoredInputs;

impl Child for IgnoredInputs {
    fn diff(request: &DiffRequest) -> Result<DiffResponse> {
        let changes = diff::changes(&request.old_inputs, &request.inputs, |_| true);
        Ok(DiffResponse { changes, ..DiffResponse::default() })
    }

    async fn create(_: &Call, request: CreateRequest) -> Result<CreateResponse> {
        Ok(CreateResponse { id: "ignored-inputs".to_owned(), outputs: request.inputs })
    }

    async fn update(_: &Call, request: UpdateRequest) -> Result<Map> {
        Ok(request.inputs)
    }
}
