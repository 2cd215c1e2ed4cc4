//! Inputs of other Helm providers that Keelson leaves out, each with what to do instead.

/// An input's name, and the advice for someone who passes it.
pub type Retired = (&'static str, &'static str);

/// Each list is for whatever has the input that is named with it.
const LISTS: &[(&str, &[Retired])] =
    &[("chart", CHARTS), ("files", MANIFESTS), ("patches", RESOURCES), ("kubeconfig", PROVIDER_CONFIG)];

/// Those that someone might pass to a resource, a function or the provider, which `has` certain inputs.
pub fn beside(has: impl Fn(&str) -> bool) -> Vec<Retired> {
    let lists = LISTS.iter().filter(|(input, _)| has(input));
    lists.flat_map(|(_, list)| *list).filter(|(name, _)| !has(name)).copied().collect()
}

/// Inputs of pulumi-kubernetes's Release and Chart.
const CHARTS: &[Retired] = &[
    ("allowNullValues", "remove it: a null in `values` always counts"),
    ("apiVersions", "remove it: templates see the APIs of the cluster"),
    ("compat", "remove it: it had no effect"),
    ("disableCRDHooks", "use `skipHooks`, which is what it did"),
    ("disableOpenapiValidation", "remove it: a field that the API does not know is only a warning"),
    ("disableWebhooks", "use `skipHooks`, which is what it did"),
    ("fetchOpts", "use `repositoryOpts`, `version`, `devel`, `verify` and `keyring`"),
    ("forceUpdate", "use `recreateOnImmutableChange`; other conflicts are always won"),
    ("includeHooks", "remove it: hooks run unless `skipHooks` is set"),
    ("includeTestHookResources", "use `runTests`"),
    ("kubeVersion", "remove it: templates see the version of the cluster"),
    ("lint", "remove it: every preview renders and validates the chart"),
    ("manifest", "remove it: it had no effect"),
    ("path", "use `chart`, which takes a directory"),
    ("postrender", "use `postRenderer`, with the program as its `command`"),
    ("recreatePods", "change an annotation of the pod template, in `values` or `patches`"),
    ("renderSubchartNotes", "remove it: `notes` holds the notes of the top chart"),
    ("replace", "remove it: a failed or uninstalled release is resumed, and `adopt` takes over a live one"),
    ("repo", "use `repositoryOpts.repo`, or `alias/name` as the `chart`"),
    ("resetValues", "remove it: values are never carried over from the last revision"),
    ("resourceNames", "remove it: it is an output"),
    ("reuseValues", "give all the values in the program: they are never carried over from the last revision"),
    ("skipCRDRendering", "use `skipCrds`"),
];

/// Inputs of its ConfigFile and ConfigGroup.
const MANIFESTS: &[Retired] = &[("file", "use `files`, a list"), ("objs", "use `objects`")];

/// Those whose advice holds for every resource.
const RESOURCES: &[Retired] =
    &[("takeOwnership", "use `adopt`"), ("transformations", "use `patches`, or the `transforms` resource option")];

/// Configuration keys of the pulumi-kubernetes provider.
const PROVIDER_CONFIG: &[Retired] = &[
    ("alwaysRender", "use the `template` function"),
    ("clusterIdentifier", "remove it: a cluster is recognised by its own identity; see `onClusterChange`"),
    ("enableConfigMapMutable", "remove it: a ConfigMap is always updated in place"),
    ("enablePatchForce", "remove it: an update always wins conflicts; `ignoreDrift` exempts fields"),
    ("enableSecretMutable", "remove it: a Secret is always updated in place"),
    ("enableServerSideApply", "remove it: every apply is server-side"),
    ("helmReleaseSettings", "use `repositoryConfig`, `registryConfig` and `cacheDir`; records are always Secrets"),
    ("kubeClientSettings", "use `maxRequestsInFlight` and `requestTimeout`"),
    ("renderYamlToDirectory", "use the `template` function"),
    ("skipUpdateUnreachable", "leave the cluster's resources out with `--exclude`, or see `deleteUnreachable`"),
    ("suppressDeprecationWarnings", "remove it"),
    ("suppressHelmHookWarnings", "remove it: hooks run"),
    ("upsertExistingObjects", "set `adopt` on the resource"),
];
