//! Gives a chart, in memory, the dependencies that its `charts/` directory lacks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use keelson_chart::{Chart, Dependency};

use crate::http::address;
use crate::memo::{Memo, blocking};
use crate::package::shared;
use crate::reference::{Finder, Login, local_path};
use crate::select::Wanted;
use crate::{Access, Error, Event, Progress, Request, Sources};

/// Completed charts, by the digests of the chart and of its subcharts.
pub(crate) type Assembled = Memo<Vec<String>, Arc<Chart>>;

pub(crate) struct Completion<'a> {
    pub sources: &'a Sources,
    pub request: &'a Request,
    pub login: Option<&'a Login>,
    pub progress: Progress<'a>,
}

/// A listed dependency, and the versions of it that will do.
struct Need<'a> {
    dependency: &'a Dependency,
    wanted: Wanted,
}

impl Need<'_> {
    fn is_met_by(&self, subchart: &Chart) -> bool {
        let metadata = subchart.metadata();
        let any_will_do = matches!(self.wanted, Wanted::Newest { .. }) || self.dependency.repository.is_empty();
        metadata.name == self.dependency.name && (any_will_do || self.wanted.admits(&metadata.version).unwrap_or(false))
    }
}

impl Completion<'_> {
    /// `path` is where a local chart is, and `parents` are the directories that led to it by `file://`.
    pub fn of<'a>(
        &'a self,
        chart: Arc<Chart>,
        path: Option<&'a Path>,
        parents: &'a [PathBuf],
    ) -> BoxFuture<'a, Result<Arc<Chart>, Error>> {
        async move {
            let needs = self.needs(&chart);
            let missing = needs.iter().filter(|need| !chart.subcharts().iter().any(|it| need.is_met_by(it)));
            let fetched = try_join_all(missing.map(|need| self.fetch(&chart, need, path, parents))).await?;
            if fetched.is_empty() {
                return Ok(Arc::clone(&chart));
            }
            let is_outdated = |old: &Chart| {
                fetched.iter().any(|new| new.metadata().name == old.metadata().name)
                    && !needs.iter().any(|need| need.is_met_by(old))
            };
            let kept = chart.subcharts().iter().filter(|subchart| !is_outdated(subchart));
            self.assemble(&chart, kept.chain(&fetched).cloned().collect()).await
        }
        .boxed()
    }

    fn needs<'a>(&self, chart: &'a Chart) -> Vec<Need<'a>> {
        let need = |(position, dependency): (usize, &'a Dependency)| {
            let listed = Wanted::new(Some(&dependency.version), false);
            let Some(lock) = chart.lock().filter(|_| !dependency.repository.is_empty()) else {
                return Need { dependency, wanted: listed };
            };
            // One chart may be listed twice, under aliases; the lock keeps the order.
            let locked = lock.dependencies.get(position).into_iter().chain(&lock.dependencies).find(|locked| {
                locked.name == dependency.name
                    && (locked.version == dependency.version || listed.admits(&locked.version).unwrap_or(false))
            });
            if locked.is_none() {
                (self.progress)(Event::Warning(format!(
                    "the lock file of {} is out of date for {}, and is not used for it; run `helm dependency update`",
                    chart.metadata().name,
                    dependency.name
                )));
            }
            Need { dependency, wanted: locked.map_or(listed, |locked| Wanted::new(Some(&locked.version), false)) }
        };
        chart.metadata().dependencies.iter().enumerate().map(need).collect()
    }

    async fn fetch(
        &self,
        chart: &Chart,
        need: &Need<'_>,
        path: Option<&Path>,
        parents: &[PathBuf],
    ) -> Result<Arc<Chart>, Error> {
        let outcome = match need.dependency.repository.as_str() {
            "" => Err(Error::NotVendored),
            repository if repository.starts_with("file://") => self.fetch_local(need, path, parents).await,
            _ => self.fetch_remote(need).await,
        };
        let (chart, name) = (chart.metadata().name.clone(), need.dependency.name.clone());
        outcome.map_err(|reason| Error::Dependency { chart, name, reason: Box::new(reason) })
    }

    async fn fetch_local(
        &self,
        need: &Need<'_>,
        from: Option<&Path>,
        parents: &[PathBuf],
    ) -> Result<Arc<Chart>, Error> {
        let from = from.filter(|path| path.is_dir()).ok_or(Error::PathInPackedChart)?;
        let path = from.join(local_path(&need.dependency.repository));
        let chart = self.sources.local.load(&path, None).await?;
        if !need.is_met_by(&chart) {
            let found = format!("{} {}", chart.metadata().name, chart.metadata().version);
            return Err(Error::OtherChartAtPath { path, found, wanted: need.wanted.text().to_owned() });
        }
        let path = tokio::fs::canonicalize(&path).await.map_err(|reason| Error::read(&path, reason))?;
        if parents.contains(&path) {
            return Err(Error::Cycle(path));
        }
        self.of(chart, Some(&path), &[parents, std::slice::from_ref(&path)].concat()).await
    }

    async fn fetch_remote(&self, need: &Need<'_>) -> Result<Arc<Chart>, Error> {
        let (settings, plain_http, wanted) = (&self.sources.settings, self.request.plain_http, &need.wanted);
        let find = |access: Access| {
            let finder = Finder { settings, access, plain_http, wanted };
            finder.in_repository(&need.dependency.repository, &need.dependency.name)
        };
        let access = self.login.map_or(&self.request.access, |login| &login.access);
        let mut remote = find(access.passed_on(false)).await?;
        if self.login.is_some_and(|login| address::same_host(&login.host, &remote.login().host)) {
            remote = find(access.clone()).await?;
        }
        self.sources.remote(&remote, None, self.progress).await
    }

    async fn assemble(&self, chart: &Arc<Chart>, mut subcharts: Vec<Arc<Chart>>) -> Result<Arc<Chart>, Error> {
        // The order in which Helm would find their archives in `charts/`.
        subcharts.sort_by_cached_key(|it| format!("{}-{}.tgz", it.metadata().name, it.metadata().version));
        subcharts.dedup_by(|a, b| a.digest() == b.digest());
        let digests = std::iter::once(chart).chain(&subcharts).map(|chart| chart.digest().to_owned()).collect();
        let chart = Arc::clone(chart);
        let assemble = || blocking(move || Ok(shared(chart.with_subcharts(subcharts))));
        self.sources.assembled.get(digests, assemble).await
    }
}
