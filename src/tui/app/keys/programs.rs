//! The keys that run another program: the shell, and the user's own commands.

use std::ffi::OsString;

use crate::config::commands::UserCommand;
use crate::fleet::pod::ContainerState;
use crate::ops::logs::{Source, sources};
use crate::tui::app::board::Item;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::run::Run;
use crate::tui::app::state::{App, Command};
use crate::tui::program::{Program, Way};

impl App {
    pub(super) fn open_shell(&mut self) {
        match self.shell() {
            Ok(shell) => self.commands.push(Command::Lend(Box::new(shell))),
            Err(cause) => self.refuse(cause),
        }
    }

    fn shell(&self) -> Result<Program, String> {
        self.check_writable()?;
        let store = &self.real_store()?.name;
        let source = self
            .running_container()
            .ok_or_else(|| format!("no container is running on {store}"))?;
        Ok(Program::shell(
            &self.host,
            &self.way_to(store, true)?,
            store,
            &source,
        ))
    }

    /// It fails for a store whose own context is read-only, if the program `may_write`.
    fn way_to(&self, store: &str, may_write: bool) -> Result<Way, String> {
        if self
            .status()
            .is_none_or(|status| !status.record.has_clusters())
        {
            return Ok(Way::to_the_record(&self.host, &self.place));
        }
        let kubeconfig = self
            .snapshot
            .fleet
            .kubeconfigs
            .as_ref()
            .and_then(|all| all.get(store));
        let way = kubeconfig.and_then(|kubeconfig| Way::to_a_store(&self.host, kubeconfig));
        let way = way.ok_or_else(|| format!("this machine has no kubeconfig for {store}"))?;
        if may_write
            && self
                .config
                .is_read_only(way.context.as_deref().unwrap_or(store))
        {
            return Err(format!("the context of {store} is read-only"));
        }
        Ok(way)
    }

    /// A real store may have the name of a simulated one.
    fn real_store(&self) -> Result<&Item, &'static str> {
        if self.place.simulated {
            return Err("this fleet is simulated, so no program is run for its stores");
        }
        self.board.current().ok_or("there is no store")
    }

    /// It is in the newest pod that has one.
    fn running_container(&self) -> Option<Source> {
        let pods = self.pods();
        let is_running = |source: &Source| {
            let its_pod = pods.iter().filter(|pod| pod.meta.name == source.pod);
            its_pod.flat_map(|pod| &pod.containers).any(|container| {
                container.name == source.container && container.state == ContainerState::Running
            })
        };
        sources(&pods).into_iter().find(is_running)
    }

    /// Does nothing for a key that is no command's.
    pub(super) fn run_user_command(&mut self, press: Press) {
        let key = press.event.as_key_event();
        let Some((name, command)) = key.and_then(|key| self.config.commands.find(key)) else {
            return;
        };
        match self.prepare_run(name, command) {
            Ok(run) if command.read_only => self.commands.push(Command::Lend(run.program)),
            Ok(run) => self.mode = Mode::Run(run),
            Err(cause) => self.refuse(cause),
        }
    }

    fn prepare_run(&self, name: &str, command: &UserCommand) -> Result<Run, String> {
        if !command.read_only {
            self.check_writable()?;
        }
        let item = self.real_store()?;
        let program = Program {
            heading: format!("{name}, for {} in {}", item.name, self.place.context),
            name: command.run.program.clone(),
            arguments: command.run.arguments.iter().map(OsString::from).collect(),
            variables: self.variables(item, self.way_to(&item.name, !command.read_only)?),
            waits: command.wait,
        };
        Ok(Run::new(
            name,
            item.name.clone(),
            self.board.marked(),
            program,
        ))
    }

    /// Each is set even if it is empty, so that none is inherited from another console.
    fn variables(&self, item: &Item, way: Way) -> Vec<(String, OsString)> {
        let source = self.running_container();
        let source = source.or_else(|| sources(&self.pods()).into_iter().next());
        let Source {
            pod,
            container,
            cluster,
            namespace,
            ..
        } = source.unwrap_or_default();
        let of_the_store = self.store().and_then(|store| store.namespace.as_deref());
        let of_the_store = of_the_store.or(cluster.map(|_| namespace.as_str()));
        let acting_as = &self.host.impersonation;
        let mut values = vec![
            ("CONTEXT".to_owned(), self.place.context.clone()),
            ("NAMESPACE".to_owned(), self.place.namespace.clone()),
            (
                "STORE_NAMESPACE".to_owned(),
                of_the_store.unwrap_or(&self.place.namespace).to_owned(),
            ),
            ("STORE_CONTEXT".to_owned(), way.context.unwrap_or_default()),
            (
                "STORE_KUBECONFIG".to_owned(),
                way.kubeconfig
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
            ),
            ("AS".to_owned(), acting_as.user.clone().unwrap_or_default()),
            ("AS_GROUPS".to_owned(), acting_as.groups.join(",")),
            (
                "ROLLOUT".to_owned(),
                self.rollout.clone().unwrap_or_default(),
            ),
            ("STORE".to_owned(), item.name.to_string()),
            ("ZONE".to_owned(), self.board.zones[item.zone].to_string()),
            ("POD".to_owned(), pod),
            ("CONTAINER".to_owned(), container),
            ("MARKED".to_owned(), self.board.marked().join(",")),
        ];
        for (column, cell) in self.inventory_row(&item.name) {
            let name = column.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            values.push((format!("DATA_{}", name.to_uppercase()), cell.to_owned()));
        }
        let mut variables: Vec<_> = values
            .into_iter()
            .map(|(name, value)| (format!("ROLLWAVE_{name}"), value.into()))
            .collect();
        if let Some(file) = &self.host.kubeconfig {
            variables.push(("KUBECONFIG".to_owned(), file.into()));
        }
        variables
    }

    pub(super) fn press_in_run(&mut self, run: Run, press: Press) {
        let is_yes = matches!(press.char(), Some('y' | 'Y')) && run.legible.get();
        if is_yes {
            self.commands.push(Command::Lend(run.program));
        } else if !press.is_no() {
            self.mode = Mode::Run(run);
        }
    }
}
