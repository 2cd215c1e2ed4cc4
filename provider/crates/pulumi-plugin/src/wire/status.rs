//! Errors as gRPC statuses.

use prost::Message;
use prost_types::Any;
use tonic::{Code, Status};

use super::{pb, structs};
use crate::{Error, PartialFailure};

const INIT_FAILED: &str = "type.googleapis.com/pulumirpc.ErrorResourceInitFailed";

/// `google.rpc.Status`, which wraps a status's details.
#[derive(Message)]
struct DetailedStatus {
    #[prost(int32, tag = "1")]
    code: i32,
    #[prost(string, tag = "2")]
    message: String,
    #[prost(message, repeated, tag = "3")]
    details: Vec<Any>,
}

pub(crate) fn to_status(error: Error) -> Status {
    let message = error.to_string();
    let Error::Partial(failure) = error else { return Status::unknown(message) };
    let detail = pb::ErrorResourceInitFailed {
        id: failure.id,
        properties: Some(structs::encode(&failure.outputs)),
        reasons: failure.reasons,
        inputs: failure.inputs.as_ref().map(structs::encode),
    };
    let status = DetailedStatus {
        code: Code::Unknown.into(),
        message: message.clone(),
        details: vec![Any { type_url: INIT_FAILED.to_owned(), value: detail.encode_to_vec() }],
    };
    Status::with_details(Code::Unknown, message, status.encode_to_vec().into())
}

pub(crate) fn from_status(status: Status) -> Error {
    partial_failure(&status).map_or_else(|| Error::new(status.message()), Error::from)
}

fn partial_failure(status: &Status) -> Option<PartialFailure> {
    let details = DetailedStatus::decode(status.details()).ok()?.details;
    let detail = details.iter().find(|detail| detail.type_url == INIT_FAILED)?;
    let detail = pb::ErrorResourceInitFailed::decode(detail.value.as_slice()).ok()?;
    Some(PartialFailure {
        id: detail.id,
        outputs: structs::decode_optional(detail.properties).ok()?,
        inputs: detail.inputs.as_deref().map(structs::decode).transpose().ok()?,
        reasons: detail.reasons,
    })
}
