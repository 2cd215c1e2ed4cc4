//! The functions, and the choice among them by token.

use anyhow::{Result, bail};
use keelson_pulumi_plugin::{InvokeRequest, Map};

use crate::call::Call;

pub async fn invoke(_call: &Call, request: &InvokeRequest) -> Result<Map> {
    match request.token.as_str() {
        // token::TEMPLATE => template::invoke(call, &request.arguments).await,
        other => bail!("Keelson {} has no function {other:?}", keelson_schema::pulumi::VERSION),
    }
}
