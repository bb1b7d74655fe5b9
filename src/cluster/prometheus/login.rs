//! Puts a login into a request, and keeps it out of messages.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::request::Builder;
use http::{Request, header};

use crate::port::Login;

pub fn signed(login: &Login) -> Builder {
    let mut request = Request::builder();
    if let Some(authorization) = authorization(login) {
        request = request.header(header::AUTHORIZATION, authorization);
    }
    if let Some((name, tenant)) = &login.tenant {
        request = request.header(name, tenant.reveal());
    }
    request
}

fn authorization(login: &Login) -> Option<String> {
    let token = login.token.as_ref()?.reveal();
    Some(match &login.user {
        Some(user) => format!("Basic {}", STANDARD.encode(format!("{user}:{token}"))),
        None => format!("Bearer {token}"),
    })
}

/// A server may quote what it was sent, and its words are shown and go into the record.
pub fn hide(login: &Login, words: &str) -> String {
    let header = authorization(login);
    let encoded = header
        .as_deref()
        .and_then(|header| header.strip_prefix("Basic "));
    let token = login.token.as_ref().map(|token| token.reveal());
    let tenant = login.tenant.as_ref().map(|(_, tenant)| tenant.reveal());
    let secrets = [encoded, token, tenant].into_iter().flatten();
    secrets.fold(words.to_owned(), |words, secret| {
        words.replace(secret, "(hidden)")
    })
}
