//! The `values` command, which writes the type of a chart's values.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use keelson_typed_values::ValuesType;

use super::chart_flags::ChartFlags;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A directory, an archive, an archive's URL, an oci:// reference, alias/name, or a name in --repo.
    chart: String,
    /// The file to write. The default is standard output.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The language. The default follows the extension of --output.
    #[arg(short, long, required_unless_present = "output")]
    language: Option<Language>,
    /// The name of the type. The default is the chart's, as in CertManagerValues.
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    source: ChartFlags,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Language {
    #[value(name = "typescript", aliases = ["ts", "nodejs"])]
    TypeScript,
    #[value(alias = "py")]
    Python,
}

impl Language {
    fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "ts" | "mts" | "cts" => Some(Self::TypeScript),
            "py" | "pyi" => Some(Self::Python),
            _ => None,
        }
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(options: Options) -> Result<()> {
    let language = options.language.or_else(|| Language::of(options.output.as_deref()?));
    let language = language.context("--output ends in neither .ts nor .py: say which --language to write")?;
    let sources = options.source.sources();
    let chart = options.source.resolve(&sources, options.chart).await?;
    for dependency in chart.missing_dependencies() {
        eprintln!(
            "warning: the subchart {} is missing, so its values have no type: try --dependency-update",
            dependency.name
        );
    }
    let values = ValuesType::of(&chart, options.name.as_deref())?;
    let text = match language {
        Language::TypeScript => values.typescript(),
        Language::Python => values.python(),
    };
    match options.output {
        Some(path) => std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display())),
        None => match std::io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        },
    }
}
