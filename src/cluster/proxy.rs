//! Which proxy leads to a server, by the rules of Go, which are kubectl's.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;

/// `named` is a kubeconfig's `proxy-url`, which no variable overrides. No error holds the URL's password.
pub fn choose(named: Option<&str>, server: &Uri) -> Result<Option<Uri>, String> {
    choose_among(named, server, |name| std::env::var(name).ok())
}

fn choose_among(
    named: Option<&str>,
    server: &Uri,
    env: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, String> {
    if let Some(url) = named {
        return parse("proxy-url", url).map(Some);
    }
    let set = |name: &str| env(name).filter(|value| !value.is_empty());
    let either_case = |name: &str| set(name).or_else(|| set(&name.to_lowercase()));
    let variable = if is_plain_http(server) {
        "HTTP_PROXY"
    } else {
        "HTTPS_PROXY"
    };
    let Some(url) = either_case(variable) else {
        return Ok(None);
    };
    if is_exempt(server, &either_case("NO_PROXY").unwrap_or_default()) {
        return Ok(None);
    }
    parse(variable, &url).map(Some)
}

fn is_plain_http(server: &Uri) -> bool {
    server.scheme_str() == Some("http")
}

/// hyper's matcher compares the addresses, ranges and domains. It follows curl, so it is told of Go's differences.
fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().to_lowercase();
    let usual_port = if is_plain_http(server) { 80 } else { 443 };
    let port = format!(":{}", server.port_u16().unwrap_or(usual_port));
    let mut entries = vec!["127.0.0.0/8", "::1"];
    let no_proxy = no_proxy.to_lowercase();
    for entry in no_proxy.split(',').map(str::trim) {
        // An entry with another port keeps it, and then matches no host.
        let entry = match entry.strip_suffix(&port) {
            Some(name) if entry.parse::<IpAddr>().is_err() => name.trim_matches(['[', ']']),
            _ => entry,
        };
        if entry == "*" {
            return true;
        }
        let entry = entry.trim_start_matches('*');
        // To Go, `.shop.test` covers only the names below `shop.test`.
        if entry.strip_prefix('.') != Some(&host) {
            entries.push(entry);
        }
    }
    let matcher = Matcher::builder()
        .all("any-proxy")
        .no(entries.join(","))
        .build();
    host == "localhost" || matcher.intercept(server).is_none()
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
            ("[::1]:6443", "", true),
            ("localhost", "", true),
            ("192.0.2.9", "*", true),
            ("[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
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
