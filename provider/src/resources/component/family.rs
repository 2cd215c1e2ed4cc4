//! A component and its children, as the engine's resource monitor sees them.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, bail, ensure};
use keelson_cluster::ObjectRef;
use keelson_pulumi_plugin::{
    ConstructRequest, ConstructResponse, Map, Monitor, Path, Registered, Registration, ResourceOptions, Urn, Value,
};
use keelson_schema::{pulumi, token};

use super::body;
use super::details;
use super::names::ChildName;
use super::peer::Lineage;
use super::settings::Settings;

/// Children that come and go with the chart's content, and that stand for nothing worth protecting.
const AUXILIARY: [&str; 4] = [token::CRD_SET, token::IGNORED_INPUTS, token::INHERITED_HOOK, token::BARRIER];

pub fn check_providers(options: &ResourceOptions) -> Result<()> {
    ensure!(
        options.providers.contains_key(token::PACKAGE) || !options.providers.contains_key("kubernetes"),
        "this resource was given a `kubernetes` provider and no `keelson` one, so it would use the ambient \
             cluster. Make a `keelson.Provider` with the same `kubeconfig` and `context`, and pass that"
    );
    Ok(())
}

/// A registered component, which registers its children.
pub struct Family {
    pub urn: Urn,
    pub preview: bool,
    /// What the component depends on, and so its first children do.
    pub dependencies: Vec<Urn>,
    monitor: Monitor,
    lineage: Lineage,
    options: ResourceOptions,
}

impl Family {
    pub async fn register(request: &ConstructRequest, lineage: Lineage) -> Result<Self> {
        let options = request.options.clone();
        let mut dependencies = options.dependencies.clone();
        dependencies.extend(options.input_dependencies.values().flatten().cloned());
        dependencies.sort();
        dependencies.dedup();

        let mut own = ResourceOptions { dependencies: dependencies.clone(), ..options.clone() };
        own.input_dependencies.clear();
        own.ignore_changes.clear();
        own.replace_on_changes.clear();
        own.aliases.extend(lineage.component_aliases());
        let (type_token, name) = (request.type_token.clone(), request.name.clone());
        let monitor = Monitor::connect(&request.monitor_address)?;
        let component = monitor.register(Registration { type_token, name, options: own, ..Registration::default() });
        Ok(Self { urn: component.await?.urn, preview: request.preview, dependencies, monitor, lineage, options })
    }

    /// Gives the inputs that the component's `ignoreChanges` names their old values. Returns whether it names any.
    pub async fn apply_ignore_changes(&mut self, inputs: &mut Map, is_input: impl Fn(&str) -> bool) -> Result<bool> {
        let paths = self.ignored().filter(|path| path.first_key().is_some_and(&is_input));
        let paths: Vec<_> = paths.collect();
        if paths.is_empty() {
            return Ok(false);
        }
        let is_named = |key: &str| paths.iter().any(|path| path.first_key() == Some(key));
        let held = inputs.iter().filter(|(key, _)| is_named(key)).map(|(key, value)| (key.clone(), value.clone()));
        let mut child =
            self.registration(&ChildName::single(token::IGNORED_INPUTS), held.collect(), &self.dependencies);
        child.options.ignore_changes = paths.iter().map(Path::to_string).collect();
        if let Some(registered) = self.send(child).await? {
            inputs.retain(|key, _| !is_named(key));
            inputs.extend(registered.outputs);
            self.dependencies.push(registered.urn);
        }
        Ok(true)
    }

    /// Registers a child that a component has one of. `None` means that `--target` left it uncreated.
    pub async fn single(&self, type_token: &'static str, inputs: Map, after: &[Urn]) -> Result<Option<Registered>> {
        self.send(self.registration(&ChildName::single(type_token), inputs, after)).await
    }

    /// Registers a child in the place of the one that pulumi-kubernetes had for `object`, if it had one.
    pub async fn member(
        &self,
        name: &ChildName,
        object: &ObjectRef,
        inputs: Map,
        after: &[Urn],
    ) -> Result<Option<Registered>> {
        let mut child = self.registration(name, inputs, after);
        child.options.aliases = self.lineage.child_aliases(object);
        if name.type_token == token::OBJECT {
            child.options.ignore_changes =
                self.ignored().filter(|path| applies(path, &child.inputs)).map(|path| path.to_string()).collect();
        }
        self.send(child).await
    }

    /// Registers a child as it is in state, so that a preview does not show it as deleted.
    pub async fn unchanged(&self, name: &ChildName, object: Option<&ObjectRef>) -> Result<Option<Registered>> {
        // Transforms see these inputs, and expect an object.
        let mut inputs = object.map(body::heading_inputs).unwrap_or_default();
        inputs.extend(object.map(|_| ("spec".to_owned(), Value::Unknown)));
        Settings { unchanged: true, ..Settings::default() }.add_to(&mut inputs);
        self.send(self.registration(name, inputs, &self.dependencies)).await
    }

    /// Registers a component without children, on which many can depend in place of everything in `after`.
    pub async fn barrier(&self, key: &str, after: &[Urn]) -> Result<Urn> {
        let name = ChildName { type_token: token::BARRIER, key: key.to_owned() };
        let registration =
            Registration { custom: false, provider: None, ..self.registration(&name, Map::new(), after) };
        let urn = self.send(registration).await?.context("the engine did not register a barrier")?.urn;
        self.monitor.register_outputs(&urn, &Map::new()).await?;
        Ok(urn)
    }

    /// Completes the component. Whatever uses one of its outputs depends on `last`.
    pub async fn finish(self, outputs: Map, last: Option<Urn>) -> Result<ConstructResponse> {
        // The state has the rest already, in the outputs of *end*.
        let summary =
            outputs.iter().filter(|(key, _)| *key == "status").map(|(key, value)| (key.clone(), value.clone()));
        self.monitor.register_outputs(&self.urn, &summary.collect()).await?;
        let dependencies: Vec<_> = last.into_iter().collect();
        let output_dependencies = outputs.keys().map(|key| (key.clone(), dependencies.clone())).collect();
        Ok(ConstructResponse { urn: self.urn, outputs, output_dependencies })
    }

    fn ignored(&self) -> impl Iterator<Item = Path> {
        self.options.ignore_changes.iter().filter_map(|path| path.parse().ok())
    }

    fn registration(&self, name: &ChildName, inputs: Map, after: &[Urn]) -> Registration {
        let options = ResourceOptions {
            parent: Some(self.urn.clone()),
            dependencies: after.to_vec(),
            // Were this empty, the state would repeat the dependencies for every input.
            input_dependencies: BTreeMap::from([(details::REGISTERED.to_owned(), Vec::new())]),
            protect: if AUXILIARY.contains(&name.type_token) { Some(false) } else { self.options.protect },
            retain_on_delete: self.options.retain_on_delete,
            deleted_with: self.options.deleted_with.clone(),
            custom_timeouts: self.options.custom_timeouts.clone(),
            ..ResourceOptions::default()
        };
        Registration {
            type_token: name.type_token.to_owned(),
            name: name.under(self.urn.name()),
            custom: true,
            inputs,
            options,
            provider: self.options.providers.get(token::PACKAGE).cloned(),
            version: pulumi::VERSION.to_owned(),
            plugin_download_url: pulumi::DOWNLOAD_URL.unwrap_or_default().to_owned(),
        }
    }

    async fn send(&self, registration: Registration) -> Result<Option<Registered>> {
        let (name, custom) = (registration.name.clone(), registration.custom);
        let registered =
            self.monitor.register(registration).await.with_context(|| format!("{name} did not succeed"))?;
        if registered.failed {
            bail!("{name} did not succeed");
        }
        let was_skipped = custom && registered.id.is_empty() && registered.outputs.is_empty();
        Ok((!was_skipped).then_some(registered))
    }
}

/// Whether the object has the field's parent. Older engines fail on an ignored path that leads nowhere.
fn applies(path: &Path, inputs: &Map) -> bool {
    use keelson_pulumi_plugin::Segment::Key;
    let Some((Key(first), rest)) = path.segments().split_first() else { return false };
    let parents = rest.split_last().map_or(&[][..], |(_, parents)| parents);
    let parent: Path = parents.iter().take_while(|segment| **segment != Key("*".to_owned())).cloned().collect();
    inputs.get(first).and_then(|value| value.at(&parent)).is_some()
}
