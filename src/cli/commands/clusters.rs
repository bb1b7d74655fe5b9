//! `rollwave clusters`

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::args::Output;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::ops::Subject;
use crate::ops::clusters::{self, Standing};
use crate::rollout::spec::ClusterPattern;

#[derive(Args)]
pub struct Clusters {
    /// Which, as `start --clusters` takes it [default: all]
    #[arg(value_name = "PATTERN")]
    pattern: Option<ClusterPattern>,
    /// The same, as a flag
    #[arg(long, value_name = "PATTERN", conflicts_with = "pattern")]
    clusters: Option<ClusterPattern>,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report<'a> {
    clusters: &'a [Standing],
}

impl Clusters {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let session = shell.open(Subject::Nodes).await?;
        let pattern = self.pattern.or(self.clusters);
        let all = clusters::survey(&session, pattern.as_ref()).await?;
        if let Some(pattern) = pattern.filter(|_| all.is_empty()) {
            return Err(usage(format!("no kubeconfig's name matches {pattern}")));
        }
        if self.output.is_json() {
            return out::json(&Report { clusters: &all });
        }
        out::table(
            [
                "CLUSTER",
                "REACH",
                "VERSION",
                "UID",
                "CERTIFICATE",
                "REMARKS",
            ],
            all.iter().map(row),
        );
        Ok(())
    }
}

fn row(cluster: &Standing) -> [String; 6] {
    let or_a_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let remarks: Vec<&str> = cluster
        .reason
        .iter()
        .chain(&cluster.warnings)
        .map(String::as_str)
        .collect();
    [
        cluster.name.clone(),
        cluster.reach.to_string(),
        or_a_dash(cluster.version.clone()),
        or_a_dash(cluster.uid.clone()),
        or_a_dash(
            cluster
                .certificate_expires
                .map(|end| end.strftime("until %F").to_string()),
        ),
        remarks.join("; "),
    ]
}
