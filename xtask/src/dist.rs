//! The packages of a release: the plugin's archives, an npm tarball and a wheel.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use keelson_sandbox::project::{PLUGIN, build_plugin, copy_sources};
use keelson_sandbox::toolchain::{self, Tool, workspace};
use keelson_schema::pulumi::VERSION;

use crate::generate;

#[derive(clap::Args)]
pub struct Options {
    /// Where the packages go. The default is dist/ in the checkout.
    #[arg(long, value_name = "DIRECTORY")]
    output: Option<PathBuf>,
    /// Pack a plugin that is already built, as in linux-arm64=PATH, once for each platform.
    /// The default is a release build for this machine.
    #[arg(long = "plugin", value_name = "[OS-ARCH=]PATH", value_parser = Plugin::parse)]
    plugins: Vec<Plugin>,
}

/// The plugin's program for one platform, which is named as Pulumi names it.
#[derive(Clone, Debug)]
struct Plugin {
    platform: String,
    path: PathBuf,
}

impl Plugin {
    fn parse(text: &str) -> Result<Self> {
        let Some((platform, path)) = text.split_once('=') else {
            return Ok(Self { platform: this_platform()?, path: text.into() });
        };
        let is_known = matches!(platform.split_once('-'), Some(("linux" | "darwin" | "windows", "amd64" | "arm64")));
        ensure!(is_known, "a platform is linux, darwin or windows, a dash, and amd64 or arm64");
        Ok(Self { platform: platform.to_owned(), path: path.into() })
    }

    fn build() -> Result<Self> {
        eprintln!("Building the plugin, which takes some minutes the first time");
        Ok(Self { platform: this_platform()?, path: build_plugin(&["--release", "--locked"])? })
    }

    /// Writes the archive that `pulumi plugin install` takes. The same program always gives the same bytes.
    fn pack(&self, output: &Path) -> Result<()> {
        let program = if self.platform.starts_with("windows") { format!("{PLUGIN}.exe") } else { PLUGIN.to_owned() };
        let open = |path: &Path| File::open(path).with_context(|| format!("cannot read {}", path.display()));
        let entries = [(&*program, open(&self.path)?, 0o755), ("LICENSE", open(&workspace().join("LICENSE"))?, 0o644)];
        let file = File::create(output.join(format!("{PLUGIN}-v{VERSION}-{}.tar.gz", self.platform)))?;
        let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
        for (name, contents, mode) in entries {
            let mut header = tar::Header::new_gnu();
            header.set_size(contents.metadata()?.len());
            header.set_mode(mode);
            archive.append_data(&mut header, name, contents)?;
        }
        archive.into_inner()?.finish()?;
        Ok(())
    }
}

pub fn run(options: Options) -> Result<()> {
    generate::check()?;
    let output = std::path::absolute(options.output.unwrap_or_else(|| workspace().join("dist")))?;
    fs::create_dir_all(&output).with_context(|| format!("cannot create {}", output.display()))?;
    let plugins = if options.plugins.is_empty() { vec![Plugin::build()?] } else { options.plugins };
    plugins.iter().try_for_each(|plugin| plugin.pack(&output))?;

    let nodejs = staged(generate::NODEJS)?;
    toolchain::run(Tool::Npm.command()?.args(["pack", "--pack-destination"]).arg(&output).current_dir(nodejs.path()))?;
    let python = staged(generate::PYTHON)?;
    let flit = toolchain::python_environment(&["flit_core==3.12.0"])?.join("bin/python");
    let mut wheel = std::process::Command::new(flit);
    toolchain::run(wheel.args(["-m", "flit_core.wheel", "--outdir"]).arg(&output).arg(python.path()))?;
    println!("The packages of version {VERSION} are in {}", output.display());
    Ok(())
}

/// A copy of an SDK, with the licence.
fn staged(sdk: &str) -> Result<tempfile::TempDir> {
    let directory = tempfile::tempdir()?;
    copy_sources(&workspace().join(sdk), directory.path())?;
    fs::copy(workspace().join("LICENSE"), directory.path().join("LICENSE"))?;
    Ok(directory)
}

fn this_platform() -> Result<String> {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => bail!("Pulumi has no plugins for {other}"),
    };
    Ok(format!("{}-{architecture}", std::env::consts::OS.replace("macos", "darwin")))
}
