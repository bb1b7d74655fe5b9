//! The parts that a command or the console needs to work on one cluster.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::OnceCell;

use super::announce::Announcer;
use super::checks::Checker;
use super::connections::{self, Connections};
use super::error::Error;
use super::logged_writer::LoggedWriter;
use super::record_store::RecordStore;
use super::remarks::Remarks;
use super::view::{Subject, View};
use crate::config::Config;
use crate::port::{Place, PortError, Ports};

/// Its clones share everything. The watches end when the last clone is dropped.
#[derive(Clone)]
pub struct Session {
    pub ports: Ports,
    pub view: View,
    pub announcer: Announcer,
    pub remarks: Remarks,
    pub(super) checker: Checker,
    pub(super) connections: Arc<Connections>,
    user: Arc<OnceCell<String>>,
}

impl Session {
    /// Opens a session with no webhook and no login to Prometheus.
    pub fn open(ports: impl Into<Ports>, subject: &Subject) -> Self {
        Self::with_config(ports, subject, &Config::default())
    }

    pub fn with_config(ports: impl Into<Ports>, subject: &Subject, config: &Config) -> Self {
        let mut ports = ports.into();
        let connections = connections::route(&mut ports);
        ports.writer = Arc::new(LoggedWriter(ports.writer));
        let place = &ports.place;
        tracing::info!(
            context = place.context,
            namespace = place.namespace,
            read_only = place.read_only,
            "opening the cluster"
        );
        let remarks = Remarks::default();
        Self {
            view: View::open(&ports, subject),
            announcer: Announcer::start(
                place,
                &ports.writer,
                &ports.webhook,
                &config.notify,
                &remarks,
            ),
            checker: Checker::new(
                ports.metrics.clone(),
                ports.clock.clone(),
                config.prometheus.clone(),
            ),
            connections,
            remarks,
            user: Arc::default(),
            ports,
        }
    }

    /// A session like this one, on every rollout of the namespace.
    pub fn widened(&self) -> Self {
        Self {
            view: View::open(&self.ports, &Subject::All),
            ..self.clone()
        }
    }

    pub fn place(&self) -> &Place {
        &self.ports.place
    }

    pub fn now(&self) -> Timestamp {
        self.ports.clock.now()
    }

    pub fn check_writable(&self) -> Result<(), Error> {
        if self.place().read_only {
            return Err(PortError::ReadOnly.into());
        }
        Ok(())
    }

    pub(super) async fn user(&self) -> &str {
        self.user.get_or_init(|| self.ports.identity.user()).await
    }

    pub(super) fn records(&self) -> RecordStore<'_> {
        RecordStore {
            writer: &*self.ports.writer,
            clock: &*self.ports.clock,
            view: &self.view,
            announcer: &self.announcer,
        }
    }
}
