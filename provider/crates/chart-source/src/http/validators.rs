//! Asking a server whether what we have is still current.

use reqwest::header::{DATE, ETAG, HeaderMap, HeaderValue, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Validators {
    pub fn of(headers: &HeaderMap) -> Self {
        let text = |name| Some(headers.get(name)?.to_str().ok()?.to_owned());
        let last_modified = text(LAST_MODIFIED);
        // Both often count whole seconds, so a file served in the second of its making may change unseen.
        if last_modified.is_some() && last_modified == text(DATE) {
            return Self::default();
        }
        Self { etag: text(ETAG), last_modified }
    }

    pub fn conditions(&self) -> HeaderMap {
        let by_tag = self.etag.as_ref().map(|etag| (IF_NONE_MATCH, etag));
        let condition = by_tag.or(self.last_modified.as_ref().map(|date| (IF_MODIFIED_SINCE, date)));
        condition.and_then(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?))).into_iter().collect()
    }
}
