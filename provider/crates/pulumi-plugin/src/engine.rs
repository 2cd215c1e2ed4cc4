//! Messages for the user, sent through the engine.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tonic::transport::Channel;

use crate::wire::pb::engine_client::EngineClient;
use crate::wire::{self, pb};
use crate::{Result, Urn};

/// Past this many undelivered messages the engine is not listening, and new ones are dropped.
const MAX_QUEUED: usize = 10_000;
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Debug,
    /// Transient text on the resource's row, replaced by the next.
    Status,
    Info,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogEntry {
    pub severity: Severity,
    /// The resource on whose row the message shows.
    pub urn: Option<Urn>,
    pub message: String,
}

/// The engine's log. Logging never blocks or fails, works from any thread, and keeps its order. The engine does not
/// reliably mask secrets in it. The default handle has no engine, and sends its messages to `tracing`.
#[derive(Clone, Debug, Default)]
pub struct Engine(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    address: OnceLock<String>,
    queue: Mutex<Queue>,
    queued: Notify,
    /// How many entries have left the queue and been answered.
    delivered: watch::Sender<u64>,
}

#[derive(Debug, Default)]
struct Queue {
    entries: VecDeque<LogEntry>,
    accepted: u64,
    /// The value of `accepted` after the last entry that is worth waiting for.
    last_lasting: u64,
}

impl Engine {
    /// The engine's address, which all plugins of one run share.
    pub fn address(&self) -> Option<&str> {
        self.0.address.get().map(String::as_str)
    }

    pub fn log(&self, severity: Severity, urn: Option<&Urn>, message: impl Into<String>) {
        let entry = LogEntry { severity, urn: urn.cloned(), message: message.into() };
        if self.0.address.get().is_none() {
            tracing::debug!(?severity, "{}", entry.message);
            return;
        }
        self.queue().push(entry);
        self.0.queued.notify_one();
    }

    pub fn status(&self, urn: &Urn, message: impl Into<String>) {
        self.log(Severity::Status, Some(urn), message);
    }

    /// Empties the row's status, which the engine would go on showing after the step is done.
    pub fn clear_status(&self, urn: &Urn) {
        self.status(urn, "");
        let mut queue = self.queue();
        queue.last_lasting = queue.accepted;
    }

    pub fn info(&self, urn: &Urn, message: impl Into<String>) {
        self.log(Severity::Info, Some(urn), message);
    }

    pub fn warn(&self, urn: &Urn, message: impl Into<String>) {
        self.log(Severity::Warning, Some(urn), message);
    }

    /// Starts delivering to the engine at this address. Only the first address counts.
    pub(crate) fn attach(&self, address: &str) -> Result<()> {
        let client = EngineClient::new(wire::channel(address)?);
        if self.0.address.set(address.to_owned()).is_ok() {
            tokio::spawn(self.clone().deliver(client));
        }
        Ok(())
    }

    /// Waits, briefly, until the engine has everything logged so far but status lines.
    pub(crate) async fn flush(&self) {
        let target = self.queue().last_lasting;
        let mut delivered = self.0.delivered.subscribe();
        let _ = tokio::time::timeout(DELIVERY_TIMEOUT, delivered.wait_for(|count| *count >= target)).await;
    }

    async fn deliver(self, mut client: EngineClient<Channel>) {
        loop {
            let next = self.queue().entries.pop_front();
            let Some(entry) = next else {
                self.0.queued.notified().await;
                continue;
            };
            if !matches!(tokio::time::timeout(DELIVERY_TIMEOUT, client.log(entry.encode())).await, Ok(Ok(_))) {
                tracing::debug!("the engine did not take a log message");
            }
            self.0.delivered.send_modify(|count| *count += 1);
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    fn push(&mut self, entry: LogEntry) {
        let transient = entry.severity == Severity::Status;
        if transient && let Some(stale) = self.undelivered_status(&entry.urn) {
            stale.message = entry.message;
        } else if self.entries.len() < MAX_QUEUED {
            self.entries.push_back(entry);
            self.accepted += 1;
            if !transient {
                self.last_lasting = self.accepted;
            }
        }
    }

    fn undelivered_status(&mut self, urn: &Option<Urn>) -> Option<&mut LogEntry> {
        self.entries.iter_mut().rev().find(|queued| queued.severity == Severity::Status && queued.urn == *urn)
    }
}

impl LogEntry {
    fn encode(self) -> pb::LogRequest {
        let severity = match self.severity {
            Severity::Debug => pb::LogSeverity::Debug,
            Severity::Status | Severity::Info => pb::LogSeverity::Info,
            Severity::Warning => pb::LogSeverity::Warning,
            Severity::Error => pb::LogSeverity::Error,
        };
        pb::LogRequest {
            severity: severity.into(),
            message: self.message,
            urn: self.urn.unwrap_or_default().into(),
            ephemeral: self.severity == Severity::Status,
        }
    }

    pub(crate) fn decode(request: pb::LogRequest) -> LogEntry {
        let severity = match request.severity() {
            _ if request.ephemeral => Severity::Status,
            pb::LogSeverity::Debug => Severity::Debug,
            pb::LogSeverity::Info => Severity::Info,
            pb::LogSeverity::Warning => Severity::Warning,
            pb::LogSeverity::Error => Severity::Error,
        };
        LogEntry { severity, urn: wire::non_empty(request.urn), message: request.message }
    }
}
