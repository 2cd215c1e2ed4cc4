//! What can go wrong, in terms that a caller can act on.

use std::fmt;
use std::time::Duration;

use crate::{ConnectionError, NotReady, ObjectRef};

/// How many objects one error reports on.
pub(crate) const MAX_LISTED: usize = 20;

/// A selector is worth quoting, and a pod template or a whole object is not.
const LONGEST_QUOTED_OBJECT: usize = 120;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its message is whole: it names the object, the cause and, where there is one, the way out.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    #[error("timed out after {}s while {doing}", .after.as_secs_f64().round())]
    TimedOut { after: Duration, doing: String },
    #[error(transparent)]
    Connection(#[from] ConnectionError),
    /// No whole answer came, however often the request was tried.
    #[error("cannot reach the cluster at {server} to {action}: {cause}")]
    Unreachable { server: String, action: String, cause: String, is_silent: bool },
    /// Kubernetes itself refused the request.
    #[error("cannot {action}: {status}")]
    Api { action: String, status: Box<ApiStatus> },
    /// Something answered, but not as Kubernetes does. Even a 404 of this kind proves nothing.
    #[error("cannot {action}: {server} answered HTTP {code}, but not as a Kubernetes API server does: {excerpt}")]
    Foreign { server: String, action: String, code: u16, excerpt: String },
    #[error("{origin}: {problem}")]
    Manifest { origin: String, problem: String },
    /// Discovery proves that the cluster does not serve the kind.
    #[error("the cluster does not serve {kind} in {api_version}: {advice}")]
    UnknownKind { api_version: String, kind: String, advice: String },
    /// Discovery cannot say whether the cluster serves the kind.
    #[error("cannot look up {kind}: the API {api_version} is registered but does not answer; check its APIService")]
    BrokenApi { api_version: String, kind: String },
    #[error("{object} cannot be updated in place: {reason}. {advice}")]
    Immutable { object: Box<ObjectRef>, reason: String, advice: &'static str },
    /// The object was left in place. `reason` is why it cannot be updated, if that is why it had to go.
    #[error(
        "{object} would have to be deleted and made again{}, but stays, because the new one would be refused: {cause}",
        .reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default()
    )]
    SuccessorRefused { object: Box<ObjectRef>, reason: Option<String>, cause: Box<Error> },
    #[error(transparent)]
    NotReady(#[from] NotReady),
    /// A deletion did not finish in time. Each line names an object and what holds it.
    #[error("timed out after {}s waiting for deletion:\n  {}", .after.as_secs_f64().round(), .held.join("\n  "))]
    StuckDeleting { after: Duration, held: Vec<String> },
    /// Several objects failed, each for a reason of its own.
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Error>),
}

impl Error {
    /// Kubernetes's own refusal, if that is what this is.
    pub fn status(&self) -> Option<&ApiStatus> {
        match self {
            Self::Api { status, .. } => Some(status),
            Self::SuccessorRefused { cause, .. } => cause.status(),
            _ => None,
        }
    }

    /// The HTTP status of a refusal, whoever gave it.
    pub(crate) fn http_code(&self) -> Option<u16> {
        match self {
            Self::Api { status, .. } => Some(status.code),
            Self::Foreign { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// Whether Kubernetes said that this very object, or its namespace, does not exist.
    pub(crate) fn proves_absent(&self, object: &ObjectRef) -> bool {
        let status = self.status().filter(|status| status.code == 404 && !status.is_denial());
        let subject = status.and_then(|status| status.subject.as_ref());
        self.is_not_found()
            && subject.is_some_and(|(resource, name)| {
                *name == object.name || (resource == "namespaces" && Some(name) == object.namespace.as_ref())
            })
    }

    /// Whether the operation as a whole cannot go on.
    pub(crate) fn ends_operation(&self) -> bool {
        matches!(self, Self::Cancelled | Self::TimedOut { .. } | Self::Unreachable { .. } | Self::Connection(_))
    }

    fn has_reason(&self, reason: &str) -> bool {
        self.status().is_some_and(|status| status.reason == reason)
    }

    /// Whether Kubernetes itself said that something does not exist.
    pub fn is_not_found(&self) -> bool {
        self.has_reason("NotFound")
    }

    pub fn is_already_exists(&self) -> bool {
        self.has_reason("AlreadyExists")
    }

    /// Whether a write lost to another one, or its precondition failed.
    pub fn is_conflict(&self) -> bool {
        self.has_reason("Conflict")
    }

    pub fn is_forbidden(&self) -> bool {
        self.has_reason("Forbidden")
    }

    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::Unreachable { .. })
    }

    /// Whether the cluster itself has never answered. A proxy's failure, or an answer that broke off, is not silence.
    pub fn is_silence(&self) -> bool {
        matches!(self, Self::Unreachable { is_silent: true, .. })
    }

    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Cancelled)
    }

    /// One error for all of `errors`, if there are any. Cancellation hides the rest.
    pub(crate) fn gather(mut errors: Vec<Error>) -> Result<()> {
        if errors.iter().any(Error::is_cancelled) {
            return Err(Error::Cancelled);
        }
        if let Some(outage) = errors.iter().position(Error::is_unreachable) {
            return Err(errors.swap_remove(outage));
        }
        if errors.iter().all(|error| matches!(error, Error::TimedOut { .. })) {
            errors.truncate(1);
        }
        let mut seen = std::collections::HashSet::new();
        errors.retain(|error| seen.insert(error.to_string()));
        errors.truncate(MAX_LISTED);
        match errors.len() {
            0 | 1 => errors.pop().map_or(Ok(()), Err),
            _ => Err(Error::Several(errors)),
        }
    }
}

/// The `Status` with which the API server refuses a request.
#[derive(Clone, Debug, Default)]
pub struct ApiStatus {
    pub code: u16,
    pub reason: String,
    pub message: String,
    /// The resource and the name that the refusal is about, where it says.
    pub subject: Option<(String, String)>,
    pub causes: Vec<Cause>,
}

/// One field's part in a refusal.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct Cause {
    pub reason: String,
    pub message: String,
    pub field: String,
}

impl Cause {
    /// The message without the object that it quotes, if it quotes one: that buries the reason, and may hold secrets.
    fn without_quoted_object(&self) -> Option<&str> {
        let rest = self.message.strip_prefix("Invalid value: ")?;
        let is_object = rest.split(' ').next().is_some_and(|start| start.contains('{'));
        let ends = ["}: ", "}\": ", "}]: "].map(|end| Some(rest.rfind(end)? + end.len()));
        let end = ends.into_iter().max().flatten().filter(|end| is_object && *end > LONGEST_QUOTED_OBJECT)?;
        Some(&rest[end..])
    }
}

/// The API server tells these apart by their text alone.
impl ApiStatus {
    /// Whether an admission webhook or policy refused. Its author chooses the code, the reason and the words, but the
    /// server puts a webhook's name first, and gives a policy's cause no reason.
    pub(crate) fn is_denial(&self) -> bool {
        self.message.starts_with("admission webhook ")
            || (self.message.contains("denied request") && self.causes.iter().all(|cause| cause.reason.is_empty()))
    }

    /// Whether another object has what only one can have.
    pub(crate) fn is_taken(&self) -> bool {
        let texts = ["already allocated", "already marked as default"];
        !self.is_denial() && texts.iter().any(|text| self.message.contains(text))
    }

    /// Whether the object itself is at fault, whatever else the cluster holds.
    pub(crate) fn is_invalid(&self) -> bool {
        matches!(self.code, 400 | 413 | 422) && !self.is_denial() && !self.is_taken()
    }

    /// The name and the figures of the quota that has no room, if that is the objection.
    pub(crate) fn exceeded_quota(&self) -> Option<&str> {
        let (_, excess) = self.message.split_once(" is forbidden: exceeded quota: ")?;
        (self.code == 403 && !self.is_denial()).then_some(excess)
    }

    /// Whether an admission or conversion webhook could not be called.
    pub(crate) fn is_webhook_down(&self) -> bool {
        self.code >= 500
            && ["failed calling webhook", "conversion webhook for"].iter().any(|text| self.message.contains(text))
    }

    /// Whether server-side apply could not fit an object to its schema.
    pub(crate) fn is_untyped(&self) -> bool {
        ["failed to create typed", "failed to create manager for existing fields"]
            .iter()
            .any(|text| self.message.contains(text))
    }

    /// Whether an internal error would only come again if the request were repeated at once.
    pub(crate) fn is_lasting_failure(&self) -> bool {
        self.is_webhook_down()
            || self.is_untyped()
            || self.message.contains("denied the request")
            || self.message.contains("too large")
    }
}

impl fmt::Display for ApiStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let brief = self.causes.iter().filter_map(|cause| Some((&cause.message, cause.without_quoted_object()?)));
        let message = brief.fold(self.message.clone(), |message, (whole, brief)| message.replace(whole, brief));
        let message = message.trim_start_matches(" \"\" is invalid: patch: ");
        match self.code {
            401 => write!(f, "the cluster rejected the credentials (401 Unauthorized); they may have expired"),
            code if self.reason.is_empty() => write!(f, "{message} ({code})"),
            code => write!(f, "{message} ({code} {})", self.reason),
        }
    }
}
