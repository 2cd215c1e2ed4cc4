//! One fault in one operation, and what must hold afterwards.

use std::fmt;

use keelson_e2e::{Exchange, Fault, RELEASE, Run, eventually};

use crate::subject::Subject;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Install,
    Upgrade,
    Refresh,
    Destroy,
}

impl Phase {
    pub const ALL: [Self; 4] = [Self::Install, Self::Upgrade, Self::Refresh, Self::Destroy];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    Status(u16),
    Throttle,
    ForeignNotFound,
    Reset,
    LostReply,
    Stall,
    /// The provider is killed once the API server has done what it asked.
    Kill,
}

impl Harm {
    pub const ALL: [Self; 9] = [
        Self::Status(401),
        Self::Status(403),
        Self::Status(500),
        Self::Throttle,
        Self::ForeignNotFound,
        Self::Reset,
        Self::LostReply,
        Self::Stall,
        Self::Kill,
    ];

    fn fault(self) -> Fault {
        match self {
            Self::Status(code) => Fault::Status(code),
            Self::Throttle => Fault::Throttle(1),
            Self::ForeignNotFound => Fault::ForeignNotFound,
            Self::Reset => Fault::Reset,
            Self::LostReply => Fault::LostReply,
            Self::Stall => Fault::Stall,
            Self::Kill => Fault::StalledReply,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub resource: &'static str,
    pub phase: Phase,
    pub harm: Harm,
    /// Counts from 0.
    pub request: usize,
    /// Whether every later request of the run meets the fault too.
    pub lasting: bool,
    /// Whether the user answers a Release's faulted upgrade by going back to the first version.
    pub retreat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// The run succeeded all the same.
    Absorbed,
    /// The run failed, and the next one succeeded.
    Recovered,
    /// The run made fewer requests this time.
    NotReached,
}

impl Case {
    /// Panics if the fault does harm.
    pub async fn run(self) -> Ending {
        let subject = Subject::before(self.resource, self.phase).await;
        let in_state = subject.stack.resources().len();
        let run = subject.impatiently(self.faulted_run(&subject)).await;
        let requests = subject.proxy.requests();
        let _context = OnPanic(|| eprintln!("the faulted run:\n{run}its requests: {requests:#?}"));
        subject.proxy.heal();

        if run.is_success() {
            self.assert_true_success(&subject, &run).await;
        }
        match self.phase {
            Phase::Install => {}
            Phase::Upgrade => assert!(subject.stack.has("app"), "lost from state"),
            Phase::Refresh => assert_eq!(subject.stack.resources().len(), in_state, "lost from state"),
            Phase::Destroy => {
                assert!(subject.stack.has("app") || subject.leftovers().await.is_empty(), "lost from state")
            }
        }
        self.assert_convergence(&subject).await;

        match (requests.iter().any(is_faulted), run.is_success()) {
            (false, _) => Ending::NotReached,
            (true, true) => Ending::Absorbed,
            (true, false) => Ending::Recovered,
        }
    }

    async fn faulted_run(self, subject: &Subject) -> Run {
        let is_hit = move |index| index == self.request || (self.lasting && index > self.request);
        subject.proxy.inject(move |exchange| is_hit(exchange.index).then(|| self.harm.fault()));
        let running = subject.start(self.phase);
        if self.harm == Harm::Kill {
            let is_done = |exchange: &Exchange| is_faulted(exchange) && exchange.status.is_some();
            let is_time = async || running.is_finished() || !subject.proxy.matching(is_done).is_empty();
            eventually("the request is made", is_time).await;
            running.kill();
        }
        let run = running.finish().await;
        // A write that is still on its way would land in the middle of the next run.
        let is_on_its_way =
            |exchange: &Exchange| exchange.fault == Some(Fault::StalledReply) && exchange.status.is_none();
        eventually("the API server has answered", async || subject.proxy.matching(is_on_its_way).is_empty()).await;
        run
    }

    async fn assert_true_success(self, subject: &Subject, run: &Run) {
        match self.phase {
            Phase::Install => subject.assert_deployed(1).await,
            Phase::Upgrade => subject.assert_deployed(2).await,
            Phase::Refresh => {
                run.changes_nothing();
            }
            Phase::Destroy => subject.assert_gone().await,
        }
    }

    async fn assert_convergence(self, subject: &Subject) {
        // Pulumi forgets a child whose Create was cut short, so a Chart can only go forward.
        let retreats = self.retreat && self.resource == RELEASE;
        let version = if self.phase == Phase::Upgrade && !retreats { 2 } else { 1 };
        subject.declare(version);
        subject.stack.up().await.succeeds();
        subject.assert_deployed(version).await;
        subject.stack.preview().await.changes_nothing();
        subject.stack.destroy().await.succeeds();
        subject.assert_gone().await;
        subject.assert_no_hook_is_left().await;
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resource = self.resource.trim_start_matches("keelson:index:");
        let extent = if self.lasting { "from" } else { "at" };
        write!(f, "{resource} {:?} {:?} {extent} {}.", self.phase, self.harm, self.request)
    }
}

fn is_faulted(exchange: &Exchange) -> bool {
    exchange.fault.is_some()
}

/// Runs a function if it is dropped by a panic.
struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0();
        }
    }
}
