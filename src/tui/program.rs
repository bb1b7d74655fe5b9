//! Another program that gets the terminal for a while: a shell in a pod, or a command of the user's own.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Child, Command};

use super::host::Host;
use crate::fleet::Kubeconfig;
use crate::ops::logs::Source;
use crate::port::Place;
use std::path::PathBuf;

/// As k9s does, it takes bash where the image has it.
const SHELL: [&str; 3] = [
    "sh",
    "-c",
    "command -v bash >/dev/null && exec bash || exec sh",
];

/// Each argument and each variable reaches the program as it is. No shell reads them on the way.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// The line that stands above its output.
    pub heading: String,
    pub name: String,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(String, OsString)>,
    /// Whether its output stays on the screen until a key is pressed. After a failure it always does.
    pub waits: bool,
}

/// How kubectl reaches the cluster that a store's pods are in.
pub struct Way {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// What a person calls that cluster.
    pub name: String,
}

impl Way {
    pub fn to_the_record(host: &Host, place: &Place) -> Self {
        Self {
            kubeconfig: host.kubeconfig.clone(),
            // In a pod there is no kubeconfig, and kubectl finds the pod's account as rollwave did.
            context: Some(place.context.clone()).filter(|_| !host.contexts.is_empty()),
            name: place.context.clone(),
        }
    }

    pub fn to_a_store(host: &Host, kubeconfig: &Kubeconfig) -> Option<Self> {
        let (kubeconfig, context) = match kubeconfig {
            Kubeconfig::Context(context) => (host.kubeconfig.clone(), Some(context.clone())),
            Kubeconfig::File(path) => (Some(path.clone()), None),
            Kubeconfig::Ambiguous => return None,
        };
        Some(Self {
            kubeconfig,
            context,
            name: "its own cluster".to_owned(),
        })
    }
}

impl Program {
    /// `kubectl exec`, as the console's user.
    pub fn shell(host: &Host, way: &Way, store: &str, source: &Source) -> Self {
        let mut arguments = Vec::new();
        // A value that is joined to its flag cannot be taken for another flag.
        let mut flag = |name: &str, value: OsString| {
            arguments.push(OsString::from_iter([format!("--{name}=").into(), value]));
        };
        if let Some(file) = &way.kubeconfig {
            flag("kubeconfig", file.into());
        }
        if let Some(context) = &way.context {
            flag("context", context.into());
        }
        flag("namespace", source.namespace.clone().into());
        if let Some(user) = &host.impersonation.user {
            flag("as", user.into());
        }
        for group in &host.impersonation.groups {
            flag("as-group", group.into());
        }
        let Source { pod, container, .. } = source;
        let words = [
            "exec",
            "-it",
            &format!("pod/{pod}"),
            &format!("--container={container}"),
            "--",
        ];
        arguments.extend(words.into_iter().chain(SHELL).map(OsString::from));
        Self {
            heading: format!(
                "A shell on {store} in {}: pod {pod}, container {container}. Type exit to return.",
                way.name
            ),
            name: "kubectl".to_owned(),
            arguments,
            variables: Vec::new(),
            waits: false,
        }
    }

    pub fn start(&self) -> Result<Child, String> {
        let mut command = Command::new(&self.name);
        command.args(&self.arguments).envs(self.variables.clone());
        command.spawn().map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &io::Error) -> String {
        match error.kind() {
            ErrorKind::NotFound => {
                format!("{} was not found: install it, or put it on PATH", self.name)
            }
            _ => format!("{} cannot be started: {error}", self.name),
        }
    }
}
