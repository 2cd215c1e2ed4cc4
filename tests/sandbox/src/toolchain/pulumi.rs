//! Pulumi's engines, with the language hosts and language SDKs that go with each.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{cached, conda_packages, go_tool, node_packages, on_path, python_environment};

/// A version of the `pulumi` program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    /// 3.277, built with Go, which takes minutes.
    Current,
    /// 3.125, the oldest that is supported. It installs in seconds.
    Oldest,
    /// The user's own, which comes with its language hosts.
    OnPath,
}

/// The language of a Pulumi program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Language {
    Python,
    #[value(name = "typescript")]
    TypeScript,
}

impl Language {
    /// The language's name as a directory of `examples` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::TypeScript => "typescript",
        }
    }

    fn host_files(self) -> Result<Vec<PathBuf>> {
        Ok(match self {
            Self::Python => {
                let programs = oldest_programs()?;
                vec![programs.join("pulumi-language-python"), programs.join("pulumi-language-python-exec")]
            }
            Self::TypeScript => {
                vec![go_tool("github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/pulumi-language-nodejs", "v3.68.0", "")?]
            }
        })
    }
}

impl Engine {
    /// The `pulumi` program, with the host for `language` beside it.
    pub fn path(self, language: Language) -> Result<PathBuf> {
        let mut files = vec![self.program()?];
        if self == Self::OnPath {
            return Ok(files.remove(0));
        }
        files.extend(language.host_files()?);
        let directory = cached(&format!("pulumi for {}", language.name()), &files, |directory| {
            files.iter().try_for_each(|file| {
                // Not a symbolic link: the engine looks for hosts beside its real path.
                let link = directory.join(file.file_name().context("a program has a name")?);
                Ok(fs::hard_link(file, &link).or_else(|_| fs::copy(file, &link).map(drop))?)
            })
        })?;
        Ok(directory.join("pulumi"))
    }

    /// Pulumi's own library for `language`: a virtual environment, or a `node_modules` directory with TypeScript.
    pub fn libraries(self, language: Language) -> Result<PathBuf> {
        match (language, self) {
            (Language::Python, Self::Current) => python_environment(&["pulumi==3.272.0", "typing_extensions"]),
            (Language::Python, _) => python_environment(&["pulumi==3.125.0", "typing_extensions"]),
            (Language::TypeScript, _) => {
                node_packages(&["@pulumi/pulumi@3.245.0", "typescript@5.9.3", "@types/node@20.19.0"])
            }
        }
    }

    fn program(self) -> Result<PathBuf> {
        match self {
            Self::Current => go_tool(
                "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
                "v3.277.0",
                "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=3.277.0",
            ),
            Self::Oldest => Ok(oldest_programs()?.join("pulumi")),
            Self::OnPath => on_path("pulumi").context("pulumi is not on PATH"),
        }
    }
}

fn oldest_programs() -> Result<PathBuf> {
    Ok(conda_packages(&["pulumi-core=3.125.0", "pulumi-sdk-python=3.125.0"])?.join("bin"))
}
