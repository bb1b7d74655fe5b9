//! Reads the PEM that a kubeconfig holds or names.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pem::Pem;

/// The PEM blocks of a kubeconfig's `FIELD-data`, or else of the file that its `FIELD` names.
pub fn read_pem(
    field: &str,
    data: Option<&str>,
    path: Option<&str>,
) -> Result<Option<Vec<Pem>>, String> {
    let bytes = match (data, path) {
        (Some(data), _) => {
            let unbroken: String = data.split_whitespace().collect();
            STANDARD
                .decode(unbroken)
                .map_err(|_| format!("its {field}-data is not base64"))?
        }
        (None, Some(path)) => {
            fs::read(path).map_err(|error| format!("cannot read its {field} {path}: {error}"))?
        }
        (None, None) => return Ok(None),
    };
    // Each is parsed alone, so that a damaged block does not hide the others.
    let text = String::from_utf8_lossy(&bytes);
    let blocks = text
        .match_indices("-----BEGIN ")
        .filter_map(|(start, _)| pem::parse(&text[start..]).ok());
    Ok(Some(blocks.collect()))
}

/// The certificates among `blocks`, as DER. There must be one.
pub fn certificates(field: &str, blocks: Vec<Pem>) -> Result<Vec<Vec<u8>>, String> {
    let found: Vec<_> = blocks
        .into_iter()
        .filter(|block| block.tag() == "CERTIFICATE")
        .map(Pem::into_contents)
        .collect();
    if found.is_empty() {
        return Err(format!("its {field} holds no PEM certificate"));
    }
    Ok(found)
}
