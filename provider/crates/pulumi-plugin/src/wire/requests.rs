//! The wire form of the requests about custom resources, configuration and functions.

use std::time::Duration;

use super::structs::{decode, decode_optional, encode};
use super::{Wire, non_empty, pb};
use crate::{
    CheckFailure, CheckRequest, CheckResponse, ConfigureRequest, CreateRequest, CreateResponse, DeleteRequest,
    InvokeRequest, InvokeResponse, ReadRequest, ReadResponse, Result, UpdateRequest, UpdateResponse,
};

impl Wire for ConfigureRequest {
    type Message = pb::ConfigureRequest;

    fn encode(self) -> pb::ConfigureRequest {
        let (urn, id) = self.provider.as_deref().and_then(|provider| provider.rsplit_once("::")).unwrap_or_default();
        pb::ConfigureRequest { args: encode(&self.inputs), accept_secrets: true, urn: urn.into(), id: id.into() }
    }

    fn decode(message: pb::ConfigureRequest) -> Result<Self> {
        let pb::ConfigureRequest { args, urn, id, .. } = message;
        let provider = (!urn.is_empty() && !id.is_empty()).then(|| format!("{urn}::{id}"));
        Ok(ConfigureRequest { inputs: decode(&args)?, provider })
    }
}

impl Wire for CheckRequest {
    type Message = pb::CheckRequest;

    fn encode(self) -> pb::CheckRequest {
        pb::CheckRequest { urn: self.urn.into(), olds: encode(&self.old_inputs), news: encode(&self.inputs) }
    }

    fn decode(message: pb::CheckRequest) -> Result<Self> {
        Ok(CheckRequest { urn: message.urn.into(), old_inputs: decode(&message.olds)?, inputs: decode(&message.news)? })
    }
}

impl Wire for CheckResponse {
    type Message = pb::CheckResponse;

    fn encode(self) -> pb::CheckResponse {
        pb::CheckResponse { inputs: Some(encode(&self.inputs)), failures: encode_failures(self.failures) }
    }

    fn decode(message: pb::CheckResponse) -> Result<Self> {
        Ok(CheckResponse { inputs: decode_optional(message.inputs)?, failures: decode_failures(message.failures) })
    }
}

impl Wire for CreateRequest {
    type Message = pb::CreateRequest;

    fn encode(self) -> pb::CreateRequest {
        pb::CreateRequest {
            urn: self.urn.into(),
            properties: encode(&self.inputs),
            timeout: encode_timeout(self.timeout),
            preview: self.preview,
        }
    }

    fn decode(message: pb::CreateRequest) -> Result<Self> {
        Ok(CreateRequest {
            urn: message.urn.into(),
            inputs: decode(&message.properties)?,
            timeout: decode_timeout(message.timeout),
            preview: message.preview,
        })
    }
}

impl Wire for CreateResponse {
    type Message = pb::CreateResponse;

    fn encode(self) -> pb::CreateResponse {
        pb::CreateResponse { id: self.id, properties: Some(encode(&self.outputs)) }
    }

    fn decode(message: pb::CreateResponse) -> Result<Self> {
        Ok(CreateResponse { id: message.id, outputs: decode_optional(message.properties)? })
    }
}

impl Wire for ReadRequest {
    type Message = pb::ReadRequest;

    fn encode(self) -> pb::ReadRequest {
        pb::ReadRequest {
            urn: self.urn.into(),
            id: self.id,
            inputs: encode(&self.inputs),
            properties: encode(&self.outputs),
            timeout: encode_timeout(self.timeout),
        }
    }

    fn decode(message: pb::ReadRequest) -> Result<Self> {
        Ok(ReadRequest {
            urn: message.urn.into(),
            id: message.id,
            inputs: decode(&message.inputs)?,
            outputs: decode(&message.properties)?,
            timeout: decode_timeout(message.timeout),
        })
    }
}

impl Wire for Option<ReadResponse> {
    type Message = pb::ReadResponse;

    fn encode(self) -> pb::ReadResponse {
        self.map_or_else(pb::ReadResponse::default, |found| pb::ReadResponse {
            id: found.id,
            properties: Some(encode(&found.outputs)),
            inputs: found.inputs.as_ref().map(encode),
        })
    }

    fn decode(message: pb::ReadResponse) -> Result<Self> {
        let Some(id) = non_empty(message.id) else { return Ok(None) };
        let inputs = message.inputs.as_deref().map(decode).transpose()?;
        Ok(Some(ReadResponse { id, inputs, outputs: decode_optional(message.properties)? }))
    }
}

impl Wire for UpdateRequest {
    type Message = pb::UpdateRequest;

    fn encode(self) -> pb::UpdateRequest {
        pb::UpdateRequest {
            urn: self.urn.into(),
            id: self.id,
            old_inputs: encode(&self.old_inputs),
            olds: encode(&self.old_outputs),
            news: encode(&self.inputs),
            ignore_changes: self.ignore_changes,
            timeout: encode_timeout(self.timeout),
            preview: self.preview,
        }
    }

    fn decode(message: pb::UpdateRequest) -> Result<Self> {
        Ok(UpdateRequest {
            urn: message.urn.into(),
            id: message.id,
            old_inputs: decode(&message.old_inputs)?,
            old_outputs: decode(&message.olds)?,
            inputs: decode(&message.news)?,
            ignore_changes: message.ignore_changes,
            timeout: decode_timeout(message.timeout),
            preview: message.preview,
        })
    }
}

impl Wire for UpdateResponse {
    type Message = pb::UpdateResponse;

    fn encode(self) -> pb::UpdateResponse {
        pb::UpdateResponse { properties: Some(encode(&self.outputs)) }
    }

    fn decode(message: pb::UpdateResponse) -> Result<Self> {
        Ok(UpdateResponse { outputs: decode_optional(message.properties)? })
    }
}

impl Wire for DeleteRequest {
    type Message = pb::DeleteRequest;

    fn encode(self) -> pb::DeleteRequest {
        pb::DeleteRequest {
            urn: self.urn.into(),
            id: self.id,
            old_inputs: encode(&self.inputs),
            properties: encode(&self.outputs),
            timeout: encode_timeout(self.timeout),
        }
    }

    fn decode(message: pb::DeleteRequest) -> Result<Self> {
        Ok(DeleteRequest {
            urn: message.urn.into(),
            id: message.id,
            inputs: decode(&message.old_inputs)?,
            outputs: decode(&message.properties)?,
            timeout: decode_timeout(message.timeout),
        })
    }
}

impl Wire for InvokeRequest {
    type Message = pb::InvokeRequest;

    fn encode(self) -> pb::InvokeRequest {
        pb::InvokeRequest { tok: self.token, args: encode(&self.arguments), preview: self.preview }
    }

    fn decode(message: pb::InvokeRequest) -> Result<Self> {
        Ok(InvokeRequest { token: message.tok, arguments: decode(&message.args)?, preview: message.preview })
    }
}

impl Wire for InvokeResponse {
    type Message = pb::InvokeResponse;

    fn encode(self) -> pb::InvokeResponse {
        pb::InvokeResponse { r#return: Some(encode(&self.result)), failures: encode_failures(self.failures) }
    }

    fn decode(message: pb::InvokeResponse) -> Result<Self> {
        Ok(InvokeResponse { result: decode_optional(message.r#return)?, failures: decode_failures(message.failures) })
    }
}

fn encode_timeout(timeout: Option<Duration>) -> f64 {
    timeout.unwrap_or_default().as_secs_f64()
}

fn decode_timeout(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero())
}

fn encode_failures(failures: Vec<CheckFailure>) -> Vec<pb::CheckFailure> {
    let encode =
        |CheckFailure { property, reason }| pb::CheckFailure { property: property.unwrap_or_default(), reason };
    failures.into_iter().map(encode).collect()
}

fn decode_failures(failures: Vec<pb::CheckFailure>) -> Vec<CheckFailure> {
    let decode = |pb::CheckFailure { property, reason }| CheckFailure { property: non_empty(property), reason };
    failures.into_iter().map(decode).collect()
}
