//! A stack of the real `pulumi`, with a program in Python or TypeScript.

mod events;
mod source;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use keelson_sandbox::project::Project;
use serde::Serialize;
use serde_json::{Value as Json, json};
use tokio::process::Child;

use crate::program::Program;
use crate::test::write_file;
use crate::{CHART, Engine, Home, Language, PATIENCE, RELEASE, Run, Test, dedent, plugin_path};

const STACK: &str = "test";

/// The stack `test` of the project `project`. Its default provider uses the test's `KUBECONFIG`, and so its namespace.
///
/// The program is what was declared, followed by the [`code`](Self::code). Arguments are split at white space.
#[derive(Debug)]
pub struct Stack {
    /// Edit its environment for runs that need another.
    pub project: Project,
    pub language: Language,
    home: Home,
    source: Mutex<(Program, String)>,
}

impl Test {
    /// A stack of the current engine.
    pub async fn stack(&self, language: Language) -> Stack {
        Stack::new(self.home(), Engine::Current, language).await
    }
}

impl Stack {
    pub async fn new(home: &Home, engine: Engine, language: Language) -> Self {
        let stack = Self::prepare(home, &fresh_directory(home), engine, language);
        let runtime = if language == Language::Python { "python" } else { "nodejs" };
        stack.write("Pulumi.yaml", format!("name: project\nruntime: {runtime}\n"));
        if language == Language::TypeScript {
            stack.write("package.json", r#"{"name": "project", "main": "index.ts"}"#);
        }
        stack.edit(|_, _| ());
        stack.init().await;
        stack
    }

    /// A stack of a copy of one of the projects in `examples`.
    pub async fn example(home: &Home, name: &str, language: Language) -> Self {
        let directory = Project::copy_example(name, language, &fresh_directory(home)).expect("the example is copied");
        let stack = Self::prepare(home, &directory, Engine::Current, language);
        stack.init().await;
        stack
    }

    fn prepare(home: &Home, directory: &Path, engine: Engine, language: Language) -> Self {
        let mut project =
            Project::prepare(directory, engine, language, plugin_path()).expect("the project is prepared");
        // Allows `--event-log`.
        project.environment.insert("PULUMI_DEBUG_COMMANDS", "true".into());
        Self { project, language, home: home.clone(), source: Mutex::default() }
    }

    /// Creates and selects the stack. A test that gives the project another name calls this again.
    pub async fn init(&self) {
        self.cli(format!("stack init {STACK}")).await;
    }

    pub fn directory(&self) -> &Path {
        &self.project.directory
    }

    /// Writes a file of the project.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        write_file(&self.directory().join(name), contents)
    }

    /// Declares a Release, in place of any resource of that name. Inputs have the schema's names in both languages.
    pub fn release(&self, name: &str, inputs: Json) -> &Self {
        self.declare(RELEASE, name, inputs)
    }

    /// Declares a Chart, in place of any resource of that name.
    pub fn chart(&self, name: &str, inputs: Json) -> &Self {
        self.declare(CHART, name, inputs)
    }

    pub fn declare(&self, type_token: &str, name: &str, inputs: Json) -> &Self {
        self.edit(|program, _| program.declare(type_token, name, inputs))
    }

    /// Sets one input of a declared resource, or removes it if `value` is null.
    pub fn set(&self, name: &str, input: &str, value: impl Serialize) -> &Self {
        self.edit(|program, _| program.set(name, input, json!(value)))
    }

    pub fn remove(&self, name: &str) -> &Self {
        self.edit(|program, _| program.remove(name))
    }

    /// Replaces the program's own code, which is [dedented](dedent) and has `pulumi` and `keelson` imported.
    pub fn code(&self, text: impl AsRef<str>) -> &Self {
        self.edit(|_, code| *code = dedent(text.as_ref()))
    }

    pub async fn preview(&self) -> Run {
        self.run("preview --diff").await
    }

    /// Without the preview that `pulumi up` starts with.
    pub async fn up(&self) -> Run {
        self.run("up").await
    }

    pub async fn refresh(&self) -> Run {
        self.run("refresh").await
    }

    pub async fn destroy(&self) -> Run {
        self.run("destroy").await
    }

    /// Runs `preview`, `up`, `refresh`, `destroy` or `import` with more arguments, such as `up --parallel 1`.
    pub async fn run(&self, arguments: impl AsRef<str>) -> Run {
        self.start(arguments).finish().await
    }

    /// Like [`run`](Self::run), but it goes on while the test does something else.
    pub fn start(&self, arguments: impl AsRef<str>) -> RunningPulumi {
        let base = self.home.directory().join(format!("tmp/pulumi-{:08x}", fastrand::u32(..)));
        let (output, events) = (base.with_extension("out"), base.with_extension("events"));
        let mut command = self.command(arguments.as_ref());
        command.arg("--event-log").arg(&events);
        if !arguments.as_ref().starts_with("preview") {
            command.args(["--yes", "--skip-preview"]);
        }
        let file = File::create(&output).expect("the output file is made");
        command.stdout(file.try_clone().expect("the file is shared")).stderr(file);
        let process = tokio::process::Command::from(command).kill_on_drop(true).spawn().expect("pulumi starts");
        RunningPulumi { process, output, events }
    }

    /// The standard output of any other command, which must succeed, such as `config set keelson:namespace x`.
    pub async fn cli(&self, arguments: impl AsRef<str>) -> String {
        let mut command = self.command(arguments.as_ref());
        let output = tokio::task::spawn_blocking(move || keelson_sandbox::toolchain::run(&mut command)).await;
        output.expect("the command is run").unwrap_or_else(|error| panic!("{error:#}"))
    }

    /// What `pulumi stack export` prints, with secrets encrypted.
    pub async fn exported_state(&self) -> String {
        self.cli("stack export").await
    }

    /// The resources in the exported state, without the stack and the providers.
    pub async fn resources(&self) -> Vec<Json> {
        let state: Json = serde_json::from_str(&self.exported_state().await).expect("the state is JSON");
        let resources = state["deployment"]["resources"].as_array().into_iter().flatten();
        resources
            .filter(|resource| !resource["type"].as_str().is_some_and(|t| t.starts_with("pulumi:")))
            .cloned()
            .collect()
    }

    /// The exported state of the resource `name`, which must be there.
    pub async fn resource(&self, name: &str) -> Json {
        let has_name =
            |resource: &Json| resource["urn"].as_str().is_some_and(|urn| urn.ends_with(&format!("::{name}")));
        self.resources().await.into_iter().find(has_name).unwrap_or_else(|| panic!("{name} is not in state"))
    }

    /// What the program exports, with secrets revealed.
    pub async fn exports(&self) -> Json {
        serde_json::from_str(&self.cli("stack output --json --show-secrets").await).expect("the outputs are JSON")
    }

    /// `pulumi` with these arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.home.command(&self.project.pulumi);
        command.current_dir(self.directory()).envs(&self.project.environment);
        command.args(arguments.split_whitespace()).args(["--non-interactive", "--color=never"]);
        command
    }

    fn edit(&self, change: impl FnOnce(&mut Program, &mut String)) -> &Self {
        let (program, code) = &mut *self.source.lock().unwrap();
        change(program, code);
        let (name, text) = source::main_file(self.language, program, code);
        self.write(name, text);
        self
    }
}

fn fresh_directory(home: &Home) -> PathBuf {
    home.directory().join(format!("project-{:08x}", fastrand::u32(..)))
}

/// A `pulumi` that has not ended yet.
pub struct RunningPulumi {
    process: Child,
    output: PathBuf,
    events: PathBuf,
}

impl RunningPulumi {
    /// Ctrl-C.
    #[cfg(unix)]
    pub fn interrupt(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        let pid = self.process.id().and_then(|id| Pid::from_raw(id.cast_signed())).expect("pulumi runs");
        kill_process(pid, Signal::INT).expect("the signal is sent");
    }

    /// `kill -9`. The stack stays locked until `pulumi cancel --yes`.
    pub fn kill(&mut self) {
        self.process.start_kill().expect("the signal is sent");
    }

    /// Waits for the end.
    ///
    /// # Panics
    /// If the run hangs, or the plugin has panicked.
    pub async fn finish(mut self) -> Run {
        let ended = tokio::time::timeout(3 * PATIENCE, self.process.wait()).await;
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        let mut run = Run { output: read(&self.output), ..events::read(&read(&self.events)) };
        let status = ended.unwrap_or_else(|_| panic!("pulumi hangs:\n{run}")).expect("pulumi is waited for");
        if !status.success() && run.is_success() {
            run.errors.push(format!("{status}\n{}", run.output));
        }
        run.without_panic()
    }
}
