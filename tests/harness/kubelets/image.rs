//! An image's name, as a kubelet and containerd take it apart and write it.

use sha2::{Digest, Sha256};

pub struct Image<'a> {
    /// As the pod's spec has it, with the host and the folders if it names any.
    path: &'a str,
    pub tag: &'a str,
    /// With its `sha256:`, where the spec pins one.
    pinned: Option<&'a str>,
}

impl<'a> Image<'a> {
    pub fn parse(written: &'a str) -> Self {
        let (name, pinned) = written
            .split_once('@')
            .map_or((written, None), |(name, digest)| (name, Some(digest)));
        // A registry's port has a colon too.
        let tagged = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (path, tag) = tagged.unwrap_or((name, "latest"));
        Self { path, tag, pinned }
    }

    /// The last part of its path, by which the tests' registry knows it.
    pub fn repository(&self) -> &'a str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    /// Such as `docker.io/library/pos:2` for `pos:2`.
    pub fn full_name(&self) -> String {
        format!("{}:{}", self.full_path(), self.tag)
    }

    /// The `imageID` of what the tag leads to after it has moved this often.
    pub fn id(&self, pushes: u32) -> String {
        let of_the_tag = format!(
            "sha256:{}",
            digest(&format!("{}+{pushes}", self.full_name()))
        );
        format!(
            "{}@{}",
            self.full_path(),
            self.pinned.unwrap_or(&of_the_tag)
        )
    }

    /// In containerd's words, when the registry answers with this status.
    pub fn pull_error(&self, code: u16) -> String {
        let name = self.full_name();
        let failed = format!(
            "failed to pull and unpack image \"{name}\": failed to resolve reference \"{name}\""
        );
        if code == 404 {
            return format!("rpc error: code = NotFound desc = {failed}: {name}: not found");
        }
        let status = http::StatusCode::from_u16(code).unwrap();
        format!(
            "{failed}: pulling from host 127.0.0.1:5000 failed with status code [manifests {}]: {status}",
            self.tag
        )
    }

    fn full_path(&self) -> String {
        match self.path.split_once('/') {
            None => format!("docker.io/library/{}", self.path),
            Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => {
                self.path.to_owned()
            }
            Some(_) => format!("docker.io/{}", self.path),
        }
    }
}

pub fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
