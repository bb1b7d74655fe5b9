//! What every verb has to hand.

use std::cell::OnceCell;

use anyhow::Result;

use super::backend::Backend;
use super::globals::Globals;
use super::out;
use crate::config::Config;
use crate::ops::visits::round::{self, Need};
use crate::ops::{Session, Subject};
use crate::port::{Access, Ports};

pub struct Shell<B> {
    pub globals: Globals,
    pub config: Config,
    pub backend: B,
    /// It is kept so that its last announcements can go out.
    session: OnceCell<Session>,
}

impl<B: Backend> Shell<B> {
    pub fn new(globals: Globals, backend: B) -> Result<Self> {
        Ok(Self {
            config: Config::load(globals.config.as_deref())?,
            globals,
            backend,
            session: OnceCell::new(),
        })
    }

    pub async fn connect(&self) -> Result<Ports> {
        let globals = &self.globals;
        let access = Access {
            kubeconfig: globals.kubeconfig.as_deref(),
            context: globals.context.as_deref(),
            namespace: globals.namespace.as_deref(),
            impersonation: &globals.impersonation(),
            read_only: globals.read_only_rule(&self.config),
            clusters_from: globals.clusters_from(&self.config),
            may_prompt: true,
        };
        self.backend.connect(&access).await
    }

    pub async fn open(&self, subject: Subject) -> Result<Session> {
        let ports = self.connect().await?;
        let session = Session::with_config(ports, &subject, &self.config);
        let _ = self.session.set(session.clone());
        Ok(session)
    }

    pub async fn open_rollout(&self, name: &str) -> Result<Session> {
        self.open(Subject::Rollout(name.to_owned())).await
    }

    /// The same, after visits to the stores if they are clusters and no driver keeps their news fresh.
    pub async fn open_with_news(&self, name: &str, need: Need) -> Result<Session> {
        let session = self.open_rollout(name).await?;
        round::refresh(&session, name, need).await?;
        Ok(session)
    }

    /// As kubectl does, takes the namespace from a manifest unless `-n` names one.
    pub fn default_namespace(&mut self, namespace: Option<String>) {
        if self.globals.namespace.is_none() {
            self.globals.namespace = namespace;
        }
    }

    /// Leaves the session to the caller, so that its watches end when the caller drops it.
    pub fn forget_session(&mut self) {
        self.session.take();
    }

    /// Lets a command's last announcements go out, and says which did not.
    pub async fn close(self) {
        let Some(session) = self.session.get() else {
            return;
        };
        session.announcer.flush().await;
        for remark in session.remarks.take() {
            out::aside(remark.to_string());
        }
    }
}
