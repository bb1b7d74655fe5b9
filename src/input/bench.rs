//! Prints the memory that reading a file takes, as a multiple of its size. It reads `/proc`, so it needs Linux.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use super::inventory::read_inventory;
use super::manifest::read_manifest;
use super::source::Source;

const FILE_BYTES: usize = 8_000_000;
/// Names the file that a child process is to read. A peak cannot be reset, so each file gets a process.
const FILE_VARIABLE: &str = "ROLLWAVE_BENCH_FILE";
const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata: {name: pos}\nspec: {containers: [{name: a}]}\n---\n";

/// A file is its head, then its piece again and again with a new number for `#`, then its tail.
struct Shape {
    file: &'static str,
    head: &'static str,
    piece: &'static str,
    tail: &'static str,
}

const SHAPES: [Shape; 7] = [
    Shape {
        file: "many-documents.yaml",
        head: "",
        piece: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c#\ndata:\n  a: b\n---\n",
        tail: "",
    },
    Shape {
        file: "one-long-list.yaml",
        head: "kind: List\nitems:\n",
        piece: "- {kind: Service, metadata: {name: s#}, spec: {ports: [{port: 80}]}}\n",
        tail: "",
    },
    Shape {
        file: "one-huge-mapping.yaml",
        head: "kind: ConfigMap\ndata:\n",
        piece: "  k#: v\n",
        tail: "",
    },
    Shape {
        file: "one-digit-values.yaml",
        head: "kind: Table\nspec: [",
        piece: "1,",
        tail: "]\n",
    },
    Shape {
        file: "ordinary-rows.csv",
        head: "node,city,address,tills\n",
        piece: "store-#,Frankfurt,\"# High Street, Unit 2\",12\n",
        tail: "",
    },
    Shape {
        file: "many-short-cells.csv",
        head: "node;a;b;c;d;e;f;g;h;i;j;k;l;m;n;o;p\n",
        piece: "s#;1;2;3;4;5;6;7;8;1;2;3;4;5;6;7;8\n",
        tail: "",
    },
    Shape {
        file: "many-short-rows.csv",
        head: "node,a\n",
        piece: "s#,1\n",
        tail: "",
    },
];

impl Shape {
    fn text(&self) -> String {
        let mut text = String::new();
        if self.file.ends_with(".yaml") {
            text += POD;
        }
        text += self.head;
        let mut number = 0;
        while text.len() < FILE_BYTES {
            number += 1;
            text += &self.piece.replace('#', &number.to_string());
        }
        text + self.tail
    }
}

#[test]
#[ignore = "a benchmark"]
fn memory_for_each_shape_of_file() {
    if let Some(file) = env::var_os(FILE_VARIABLE) {
        return read_and_report(Path::new(&file));
    }
    let folder = tempfile::tempdir().unwrap();
    for shape in SHAPES {
        let file = folder.path().join(shape.file);
        fs::write(&file, shape.text()).unwrap();
        let child = Command::new(env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "memory_for_each_shape_of_file"])
            .env(FILE_VARIABLE, file)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&child.stderr);
        assert!(child.status.success(), "{report}");
        print!("{:24}{report}", shape.file);
    }
}

fn read_and_report(file: &Path) {
    let before = status_bytes("RssAnon:");
    let source = Source::read(file).unwrap();
    if file.extension().is_some_and(|extension| extension == "csv") {
        read_inventory(&source).unwrap();
    } else {
        read_manifest(&source).unwrap().workload(None).unwrap();
    }
    // The pages of the program itself do not count.
    let used = status_bytes("VmHWM:") - status_bytes("RssFile:") - before;
    let ratio = used / source.text.len() as f64;
    eprintln!("{:4.0} MB, {ratio:.1} times its size", used / 1e6);
}

fn status_bytes(field: &str) -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let size = status
        .lines()
        .find_map(|line| line.strip_prefix(field))
        .unwrap();
    let kibibytes: f64 = size.trim_end_matches("kB").trim().parse().unwrap();
    kibibytes * 1024.0
}
