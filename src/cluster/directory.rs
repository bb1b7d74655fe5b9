//! The kubeconfigs of the stores that are clusters: the contexts of the user's own, or the files of a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use jiff::Timestamp;
use tokio::task::spawn_blocking;

use super::exec::Terminal;
use super::handle::{self, Cluster, StoreLogin};
use super::helpers::Helpers;
use super::kubeconfig::{self, Choice};
use super::sign_in::{self, SignIn};
use super::tls;
use crate::fleet::{Kubeconfig, Kubeconfigs, Trouble, text};
use crate::port::{Access, Directory, Impersonation, IsReadOnly, Place, PortError, StoreApi};

pub struct OnDisk {
    files: Arc<Files>,
    /// That of the record's cluster.
    home: Place,
    read_only: IsReadOnly,
    helpers: Arc<Helpers>,
}

struct Files {
    folder: Option<PathBuf>,
    kubeconfig: Option<PathBuf>,
    impersonation: Impersonation,
    /// It is held while the files are read, so that a hundred visits read them once.
    listing: Mutex<Arc<Listing>>,
}

#[derive(Default)]
struct Listing {
    /// When the folder, or each file of the kubeconfig, was last changed.
    changed: Option<Vec<Option<SystemTime>>>,
    stores: Kubeconfigs,
    merged: kube::config::Kubeconfig,
}

impl OnDisk {
    pub fn new(access: &Access, home: &Place, helpers: Arc<Helpers>) -> Self {
        let files = Files {
            folder: access.clusters_from.map(Path::to_owned),
            kubeconfig: access.kubeconfig.map(Path::to_owned),
            impersonation: access.impersonation.clone(),
            listing: Mutex::default(),
        };
        Self {
            files: Arc::new(files),
            home: home.clone(),
            read_only: Arc::clone(&access.read_only),
            helpers,
        }
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Files) -> Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let files = Arc::clone(&self.files);
        let result = spawn_blocking(move || read(&files))
            .await
            .map_err(|error| error.to_string())?;
        result.map_err(|error| format!("{error:#}"))
    }
}

#[async_trait]
impl Directory for OnDisk {
    async fn list(&self) -> Result<Kubeconfigs, PortError> {
        let listing = self.read(Files::list).await;
        let listing = listing.map_err(|message| PortError::Refused {
            message,
            fields: Vec::new(),
        })?;
        Ok(listing.stores.clone())
    }

    async fn connect(&self, store: &str) -> Result<Arc<dyn StoreApi>, Trouble> {
        let name = store.to_owned();
        let choice = self
            .read(move |files| files.choose(&name))
            .await
            .map_err(Trouble::Refused)?;
        let Choice {
            mut config,
            context,
            user,
        } = choice.ok_or(Trouble::NoKubeconfig)?;
        let mut login = StoreLogin {
            expires: tls::expiry(&config.auth_info),
            helper: None,
        };
        if let Some(end) = login.expires.filter(|end| *end <= Timestamp::now()) {
            return Err(Trouble::Expired(end));
        }
        if let Some(helper) = sign_in::take_helper(&mut config.auth_info) {
            let credential = self
                .helpers
                .credential(&helper)
                .await
                .map_err(Trouble::Refused)?;
            sign_in::apply_credential(&mut config.auth_info, credential);
            login.helper = Some((Arc::clone(&self.helpers), Arc::new(helper)));
        }
        let server = handle::describe_server(&config);
        let signed = SignIn::first(config, None, Arc::clone(&self.helpers), Terminal::Taken).await;
        // In a folder, every file may call its context the same.
        let context = if self.files.folder.is_some() {
            store.to_owned()
        } else {
            context
        };
        let place = Place {
            read_only: self.home.read_only || (self.read_only)(&context),
            context,
            ..self.home.clone()
        };
        let cluster = Cluster::new(signed.map_err(Trouble::Refused)?, place, server, user);
        Ok(Arc::new(Cluster { login, ..cluster }))
    }
}

impl Files {
    /// A store is never looked for under any name but its own.
    fn choose(&self, store: &str) -> Result<Option<Choice>> {
        let listing = self.list()?;
        let choice = match listing.stores.get(store) {
            None => return Ok(None),
            Some(Kubeconfig::Context(context)) => Choice::within(&listing.merged, Some(context))?,
            Some(Kubeconfig::File(path)) => read_alone(path)?,
            Some(Kubeconfig::Ambiguous) => bail!(
                "several kubeconfigs have its name, and differ only in case or in their ending"
            ),
        };
        choice.acting_as(&self.impersonation).map(Some)
    }

    fn list(&self) -> Result<Arc<Listing>> {
        let mut known = self.listing.lock().unwrap_or_else(PoisonError::into_inner);
        let paths = match self.folder.as_ref().or(self.kubeconfig.as_ref()) {
            Some(path) => vec![path.clone()],
            None => kubeconfig::usual_paths(),
        };
        let changed = Some(
            paths
                .iter()
                .map(|path| fs::metadata(path).ok()?.modified().ok())
                .collect(),
        );

        if known.changed == changed {
            return Ok(Arc::clone(&known));
        }
        let mut listing = Listing {
            changed,
            ..Listing::default()
        };
        match &self.folder {
            Some(folder) => listing
                .add_files(folder)
                .with_context(|| format!("cannot read the folder {}", folder.display()))?,
            None => listing
                .add_contexts(kubeconfig::find(self.kubeconfig.as_deref())?.unwrap_or_default()),
        }
        *known = Arc::new(listing);
        Ok(Arc::clone(&known))
    }
}

impl Listing {
    fn add_files(&mut self, folder: &Path) -> std::io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            // Editors leave such files beside the real ones, and a mounted Secret such folders.
            if !name.starts_with('.') && !name.ends_with('~') && path.is_file() {
                self.add(&name, Kubeconfig::File(path));
            }
        }
        Ok(())
    }

    fn add_contexts(&mut self, merged: kube::config::Kubeconfig) {
        for context in &merged.contexts {
            self.add(&context.name, Kubeconfig::Context(context.name.clone()));
        }
        self.merged = merged;
    }

    fn add(&mut self, name: &str, kubeconfig: Kubeconfig) {
        let store = text::plain(&text::store_of_a_file(name)).into_owned();
        self.stores
            .entry(store)
            .and_modify(|known| *known = Kubeconfig::Ambiguous)
            .or_insert(kubeconfig);
    }
}

fn read_alone(path: &Path) -> Result<Choice> {
    let file = kubeconfig::read(path)?;
    let context = match (&file.current_context, file.contexts.as_slice()) {
        (Some(current), _) => current,
        (None, [only]) => &only.name,
        (None, _) => bail!("{} must have one context, or a current one", path.display()),
    };
    Choice::within(&file, Some(context)).with_context(|| path.display().to_string())
}
