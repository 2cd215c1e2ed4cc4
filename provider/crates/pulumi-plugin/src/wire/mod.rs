//! Translation between the typed requests and protobuf messages.

mod construct;
mod diff;
mod requests;
pub(crate) mod special;
mod status;
pub(crate) mod structs;

use std::time::Duration;

use tonic::transport::{Channel, Endpoint};

pub(crate) use status::{from_status, to_status};

use crate::{Error, Result};

#[allow(clippy::all)]
pub(crate) mod pb {
    tonic::include_proto!("pulumirpc");
}

/// The engine's own limit.
pub(crate) const MAX_MESSAGE_BYTES: usize = 400 << 20;
/// Partial failures carry their outputs in a header.
const MAX_HEADER_BYTES: u32 = 16 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// A type with a protobuf message as its wire form.
pub(crate) trait Wire: Sized {
    type Message;

    fn encode(self) -> Self::Message;

    fn decode(message: Self::Message) -> Result<Self>;
}

impl Wire for () {
    type Message = ();

    fn encode(self) {}

    fn decode((): ()) -> Result<()> {
        Ok(())
    }
}

/// The typed result of a call that we made.
pub(crate) fn reply<T: Wire>(result: Result<tonic::Response<T::Message>, tonic::Status>) -> Result<T> {
    T::decode(result.map_err(from_status)?.into_inner())
}

/// The wire form of our answer to a call.
pub(crate) fn respond<T: Wire>(result: Result<T>) -> Result<tonic::Response<T::Message>, tonic::Status> {
    result.map(|response| tonic::Response::new(response.encode())).map_err(to_status)
}

/// A plaintext channel to `host:port`, which connects when it is first used.
pub(crate) fn channel(address: &str) -> Result<Channel> {
    let endpoint = Endpoint::from_shared(format!("http://{address}"))
        .map_err(|_| Error::new(format_args!("{address:?} is not an address of the form host:port")))?;
    Ok(endpoint.connect_timeout(CONNECT_TIMEOUT).http2_max_header_list_size(MAX_HEADER_BYTES).connect_lazy())
}

pub(crate) fn non_empty<T: From<String>>(text: String) -> Option<T> {
    (!text.is_empty()).then(|| text.into())
}
