//! Runs a kubeconfig's credential helper. kube would run it three times over, and always on the terminal.

use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, Output, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use rustix::process::{Pid, Signal, kill_process_group, setsid};
use serde::Deserialize;
use serde_json::json;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::fleet::text;

/// The first argument of a rollwave that is only to leave the terminal and become the helper.
const DETACH: &str = "--become-credential-helper";
/// Time enough to sign in through a browser.
const UNATTENDED_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terminal {
    Free,
    /// The console, a question or a progress bar may have it.
    Taken,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Printed {
    status: Credential,
}

/// Redirection does not keep a helper from opening `/dev/tty`; only `setsid` does. Safe code cannot call that between
/// fork and exec, so the helper is started by way of this program. `None` in an ordinary run.
pub fn become_helper() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != DETACH {
        return None;
    }
    let program = arguments.next()?;
    let error = match setsid() {
        Ok(_) => Command::new(program).args(arguments).exec(),
        Err(error) => error.into(),
    };
    eprintln!("{error}");
    Some(ExitCode::FAILURE)
}

pub async fn run(exec: &ExecConfig, terminal: Terminal) -> Result<Credential, String> {
    let program = exec
        .command
        .as_deref()
        .ok_or("the credential helper has no command")?;
    let about = |words: String| format!("the credential helper {program} {words}");
    let child = start(exec, program, terminal).map_err(about)?;
    let output = wait(child, terminal).await.map_err(about)?;
    read_credential(&output.stdout)
        .ok_or_else(|| about("printed no ExecCredential with a token or a certificate".to_owned()))
}

fn start(exec: &ExecConfig, program: &str, terminal: Terminal) -> Result<Child, String> {
    let started = command(exec, program, terminal).and_then(|mut command| command.spawn());
    started.map_err(|error| match &exec.install_hint {
        Some(hint) => format!("cannot be started: {error}. {}", one_line(hint)),
        None => format!("cannot be started: {error}"),
    })
}

/// The output of a helper that succeeded.
async fn wait(child: Child, terminal: Terminal) -> Result<Output, String> {
    let group = Pid::from_child(&child);
    let limit = match terminal {
        Terminal::Free => Duration::MAX,
        Terminal::Taken => UNATTENDED_LIMIT,
    };
    let Ok(ended) = timeout(limit, spawn_blocking(|| child.wait_with_output())).await else {
        let _ = kill_process_group(group, Signal::KILL);
        return Err(format!("did not finish within {limit:?}"));
    };
    let output = ended
        .map_err(io::Error::other)
        .flatten()
        .map_err(|error| format!("was lost: {error}"))?;
    if output.status.success() {
        return Ok(output);
    }
    let failed = format!("failed ({})", output.status);
    Err(match terminal {
        Terminal::Free => failed,
        Terminal::Taken => format!(
            "{failed}: {}; it cannot prompt now, so sign in from another terminal or start again",
            text::shorten(&one_line(&String::from_utf8_lossy(&output.stderr)), 200)
        ),
    })
}

/// A parser's message is dropped, as it might quote the token.
fn read_credential(stdout: &[u8]) -> Option<Credential> {
    let printed: Printed = serde_json::from_slice(stdout)
        .or_else(|_| serde_saphyr::from_slice(stdout))
        .ok()?;
    let credential = printed.status;
    if credential.token.is_none() && credential.client_certificate_data.is_none() {
        return None;
    }
    Some(credential)
}

fn command(exec: &ExecConfig, program: &str, terminal: Terminal) -> io::Result<Command> {
    let mut command = Command::new(program);
    if terminal == Terminal::Taken {
        command = Command::new(this_program()?);
        command.args([DETACH, program]).stderr(Stdio::piped());
    }
    let interactive = terminal == Terminal::Free
        && io::stdin().is_terminal()
        && exec.interactive_mode != Some(ExecInteractiveMode::Never);
    let mut info = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if let Some(cluster) = &exec.cluster {
        info["spec"]["cluster"] = json!(cluster);
    }
    command
        .args(exec.args.iter().flatten())
        .envs(
            exec.env
                .iter()
                .flatten()
                .filter_map(|pair| pair.get("name").zip(pair.get("value"))),
        )
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        // Input that is no terminal may be a manifest.
        .stdin(if interactive {
            Stdio::inherit()
        } else {
            Stdio::null()
        })
        .stdout(Stdio::piped());
    Ok(command)
}

fn this_program() -> io::Result<PathBuf> {
    // This link outlives an upgrade that replaces the file.
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() {
        Ok(link)
    } else {
        std::env::current_exe()
    }
}

fn one_line(words: &str) -> String {
    text::plain(&words.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}
