//! Learning what an object's readiness depends on, beyond the object itself.

use std::collections::HashMap;
use std::future::pending;
use std::sync::Arc;

use keelson_objects::readiness::Columns;
use keelson_objects::{Object, ObjectRef, json};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::client::Request;
use crate::watch::{Event, Watcher};
use crate::{Cluster, ListQuery, Operation, Result};

const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";

/// Whether each storage class binds on use, if it can be read. The claims of one wait share them.
#[derive(Default)]
pub(super) struct Classes(Mutex<HashMap<String, Arc<OnceCell<Option<bool>>>>>);

impl Cluster {
    /// The printer columns of a custom resource's CRD.
    pub(super) async fn columns(&self, op: &Operation, object: &ObjectRef) -> Result<Columns> {
        if let Some(known) = self.discovery.columns(object) {
            return Ok(known);
        }
        let mut columns = Columns::default();
        let resource = self.discovery.resource(op, &object.api_version, &object.kind).await?;
        let Some(crd) = resource.definition() else { return Ok(columns) };
        match self.crd_outline(op, &crd).await {
            Ok(outline) => {
                let outline = outline.unwrap_or_default();
                let version = outline
                    .items("/spec/versions")
                    .iter()
                    .find(|version| object.api_version.rsplit('/').next() == version["name"].as_str());
                let listed = version.and_then(|version| version["additionalPrinterColumns"].as_array());
                for column in listed.into_iter().flatten() {
                    columns.add(&json::plain(&column["name"]), &json::plain(&column["jsonPath"]));
                }
            }
            Err(error) if error.is_forbidden() => {
                columns = self.table_columns(op, resource.path(object).unwrap_or_default(), object).await?;
            }
            Err(error) => return Err(error),
        }
        self.discovery.remember_columns(object, columns.clone());
        Ok(columns)
    }

    /// Asks for the columns as kubectl does, for a user who may not read CRDs. A column gives its JSONPath unless it
    /// has a description, and then its name has to do.
    async fn table_columns(&self, op: &Operation, path: String, object: &ObjectRef) -> Result<Columns> {
        let request = Request::get(path, format!("read {object}")).accept(TABLE).query("includeObject", "None");
        let table: Object = self.client.fetch(op, &request).await?;
        let mut columns = Columns::default();
        for column in table.items("/columnDefinitions") {
            let name = json::plain(&column["name"]);
            match column["description"].as_str().and_then(|text| text.split_once("(in JSONPath format): ")) {
                Some((_, path)) => columns.add(&name, path),
                None if column["type"] == "string" && name.eq_ignore_ascii_case("ready") => columns.expect_ready(),
                None => {}
            }
        }
        Ok(columns)
    }

    /// Returns once it is known that a claim is bound only when a pod uses it, and else never.
    pub(super) async fn binds_on_use(&self, op: &Operation, claim: &Object, classes: &Classes) {
        let class = claim.text("/spec/storageClassName").filter(|_| claim.reference().is("", "PersistentVolumeClaim"));
        let Some(class) = class else { return pending().await };
        let known = classes.0.lock().entry(class.to_owned()).or_default().clone();
        let read = || async {
            let class = ObjectRef::new("storage.k8s.io/v1", "StorageClass", None, class);
            let class = Box::pin(self.get(op, &class)).await.ok()?;
            Some(class.is_some_and(|class| class.text("/volumeBindingMode") == Some("WaitForFirstConsumer")))
        };
        let does = match *known.get_or_init(read).await {
            Some(does) => does,
            None => Box::pin(self.says_it_awaits_a_consumer(op, claim)).await,
        };
        if !does {
            pending().await
        }
    }

    async fn says_it_awaits_a_consumer(&self, op: &Operation, claim: &Object) -> bool {
        let fields = format!("involvedObject.uid={},reason=WaitForFirstConsumer", claim.uid().unwrap_or_default());
        let query = ListQuery::events(claim.namespace(), &fields);
        let mut watcher = Watcher::new(self, op, query, None);
        loop {
            match watcher.next().await {
                Ok(Event::Listed(all)) if all.is_empty() => {}
                outcome => return outcome.is_ok(),
            }
        }
    }
}
