//! The names under which Pulumi knows the package, its resources and its functions.

pub const PACKAGE: &str = "keelson";

pub const RELEASE: &str = "keelson:index:Release";
pub const CHART: &str = "keelson:index:Chart";
pub const MANIFEST: &str = "keelson:index:Manifest";

pub const TEMPLATE: &str = "keelson:index:template";
pub const GET_CHART: &str = "keelson:index:getChart";
pub const GET_RELEASE: &str = "keelson:index:getRelease";
