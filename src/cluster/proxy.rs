//! Which proxy leads to a server, by the rules of Go, which are kubectl's.

use std::net::IpAddr;

use http::Uri;

/// `named` is a kubeconfig's `proxy-url`, which no variable overrides. No error holds the URL's password.
pub fn choose(named: Option<&str>, server: &Uri) -> Result<Option<Uri>, String> {
    choose_among(named, server, |name| std::env::var(name).ok())
}

fn choose_among(
    named: Option<&str>,
    server: &Uri,
    env: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, String> {
    let set = |name: &str| env(name).filter(|value| !value.is_empty());
    let either_case = |name: &str| set(name).or_else(|| set(&name.to_lowercase()));
    let (variable, port) = if server.scheme_str() == Some("http") {
        ("HTTP_PROXY", 80)
    } else {
        ("HTTPS_PROXY", 443)
    };
    let host = server
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_lowercase();
    let is_direct = || {
        let port = server.port_u16().unwrap_or(port);
        let exempt = either_case("NO_PROXY").unwrap_or_default().to_lowercase();
        host == "localhost"
            || host
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback())
            || exempt
                .split(',')
                .any(|entry| covers(entry.trim(), &host, port))
    };
    match (named, either_case(variable)) {
        (Some(url), _) => parse("proxy-url", url).map(Some),
        (None, Some(url)) if !is_direct() => parse(variable, &url).map(Some),
        _ => Ok(None),
    }
}

fn parse(source: &str, url: &str) -> Result<Uri, String> {
    let invalid = |_| format!("{source} is not a URL");
    let url = if url.contains("://") {
        url.to_owned()
    } else {
        format!("http://{url}")
    };
    let uri: Uri = url.parse().map_err(invalid)?;
    match uri.scheme_str().unwrap_or_default() {
        "http" | "https" => Ok(uri),
        "socks5" | "socks5h" if url.contains('@') => Err(format!(
            "{source} names a SOCKS5 proxy with a password, which is not supported"
        )),
        "socks5" | "socks5h" if uri.port().is_none() => {
            format!("{}:1080", name(&uri)).parse().map_err(invalid)
        }
        "socks5" | "socks5h" => Ok(uri),
        other => Err(format!(
            "{source} begins with {other}://, not with http://, https:// or socks5://"
        )),
    }
}

/// The proxy without its password.
pub fn name(proxy: &Uri) -> String {
    let address = proxy
        .authority()
        .and_then(|authority| authority.as_str().rsplit('@').next());
    format!(
        "{}://{}",
        proxy.scheme_str().unwrap_or("http"),
        address.unwrap_or_default()
    )
}

/// Whether one entry of `NO_PROXY` covers a server. One that cannot be read covers nothing.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if let Some((network, length)) = entry.split_once('/') {
        let (Ok(network), Ok(length), Some(address)) =
            (network.parse::<IpAddr>(), length.parse(), address)
        else {
            return false;
        };
        return match (network, address) {
            (IpAddr::V4(network), IpAddr::V4(address)) => {
                (network.to_bits() ^ address.to_bits()).leading_zeros() >= length
            }
            (IpAddr::V6(network), IpAddr::V6(address)) => {
                (network.to_bits() ^ address.to_bits()).leading_zeros() >= length
            }
            _ => false,
        };
    }
    let name = match entry
        .rsplit_once(':')
        .filter(|_| entry.parse::<IpAddr>().is_err())
    {
        Some((name, only)) if only.parse() == Ok(port) => name.trim_matches(['[', ']']),
        Some(_) => return false,
        None => entry,
    };
    match name.strip_prefix('*').unwrap_or(name) {
        "" => name == "*",
        name if address.is_some() => name.parse().ok() == address,
        suffix if suffix.starts_with('.') => host.ends_with(suffix),
        domain => host
            .strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(named: Option<&str>, server: &str, exempt: &str) -> Option<String> {
        let variables = [
            ("https_proxy", "me:secret@secure:3128"),
            ("HTTP_PROXY", "plain:80"),
            ("NO_PROXY", exempt),
        ];
        let env = |name: &str| {
            variables
                .iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| (*value).to_owned())
        };
        choose_among(named, &server.parse().unwrap(), env)
            .unwrap()
            .as_ref()
            .map(name)
    }

    #[test]
    fn the_proxy_is_the_one_that_kubectl_would_take() {
        assert_eq!(
            chosen(None, "https://api.shop.test", "").unwrap(),
            "http://secure:3128"
        );
        assert_eq!(
            chosen(None, "http://api.shop.test", "").unwrap(),
            "http://plain:80"
        );
        assert_eq!(
            chosen(Some("socks5://own"), "https://127.0.0.1", "*").unwrap(),
            "socks5://own:1080"
        );
        for (server, exempt, direct) in [
            ("127.0.0.1:6443", "", true),
            ("api.shop.test", "*", true),
            ("api.shop.test", "<local>,, Shop.test ,", true),
            ("api.shop.test", "*.shop.test", true),
            ("shop.test", ".shop.test", false),
            ("workshop.test", "shop.test", false),
            ("shop.test", "shop.test:443", true),
            ("shop.test:6443", "shop.test:443", false),
            ("192.0.2.9", "192.0.2.0/28", true),
            ("192.0.2.17", "192.0.2.0/28,2.17", false),
            ("[2001:db8::1]:6443", "2001:db8::1", true),
            ("[2001:db8::1]:6443", "2001:db8::/32", true),
        ] {
            assert_eq!(
                chosen(None, &format!("https://{server}"), exempt).is_none(),
                direct,
                "{server} {exempt}"
            );
        }
    }
}
