//! Access tokens, and new credentials when the default ones stop giving them.
//!
//! Google's library renews a token on a task of its own, so a call that is dropped here leaves
//! nothing half done. But that task ends for good at one permanent error, and waits for ever for an
//! endpoint that hangs. Only building the credentials again starts another.

use std::sync::Arc;
use std::time::Duration;

use google_cloud_auth::credentials::{self, CacheableResource, Credentials};
use http::{Extensions, HeaderMap};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout_at};

use super::failure::causes;
use super::{Cause, Class, Failure};

/// A `gcloud` login holds this scope, and none of Bigtable's own.
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// Asking the library for its token costs several allocations, so an answer is reused this long.
const REUSE: Duration = Duration::from_secs(1);
const REBUILD_EVERY: Duration = Duration::from_secs(1);
/// How long a fetch may take. It doubles each time that one takes longer.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);
const MOST_PATIENCE: Duration = Duration::from_secs(60);
const TRIES_AT_START_UP: usize = 4;

/// The headers that carry a token.
pub type Token = Arc<HeaderMap>;

pub struct Tokens {
    is_default: bool,
    state: Mutex<State>,
}

struct State {
    credentials: Credentials,
    /// The latest token, and when the library gave it.
    latest: Option<(Token, Instant)>,
    rebuilt_at: Option<Instant>,
    /// Calls come and go while a fetch hangs, so its time is kept here.
    fetching_since: Option<Instant>,
    patience: Duration,
}

impl Tokens {
    pub fn given(credentials: Credentials) -> Self {
        let state = State {
            credentials,
            latest: None,
            rebuilt_at: None,
            fetching_since: None,
            patience: FIRST_PATIENCE,
        };
        Self { is_default: false, state: Mutex::new(state) }
    }

    /// With no credentials file, Google's library assumes a metadata server. Only asking for a
    /// token shows whether there is one, and start-up is the time to learn that.
    pub async fn google_default() -> Result<Self, Failure> {
        let tokens = Self { is_default: true, ..Self::given(default_credentials()?) };
        for _ in 1..TRIES_AT_START_UP {
            match tokens.get().await {
                Err(failure) if failure.class() == Class::Transient => sleep(REBUILD_EVERY).await,
                outcome => return outcome.map(|_| tokens),
            }
        }
        tokens.get().await.map(|_| tokens)
    }

    pub fn at_hand(&self, now: Instant) -> Option<Token> {
        let state = self.state.lock();
        let (token, given_at) = state.latest.as_ref()?;
        (now < *given_at + REUSE).then(|| token.clone())
    }

    pub async fn get(&self) -> Result<Token, Failure> {
        let began = Instant::now();
        if let Some(token) = self.at_hand(began) {
            return Ok(token);
        }
        match self.fetch().await {
            Err(_) if self.replace(began) => self.fetch().await,
            outcome => outcome,
        }
    }

    /// Gives up on the credentials that were in use at `used_at`, and returns whether there are
    /// newer ones.
    pub fn replace(&self, used_at: Instant) -> bool {
        let (mut state, now) = (self.state.lock(), Instant::now());
        match state.rebuilt_at {
            _ if !self.is_default => {
                state.latest = None;
                false
            }
            Some(rebuilt_at) if rebuilt_at >= used_at => true,
            Some(rebuilt_at) if now < rebuilt_at + REBUILD_EVERY => false,
            _ => {
                (state.latest, state.rebuilt_at, state.fetching_since) = (None, Some(now), None);
                default_credentials().map(|rebuilt| state.credentials = rebuilt).is_ok()
            }
        }
    }

    async fn fetch(&self) -> Result<Token, Failure> {
        let (credentials, rebuilt_at, patience, since) = {
            let mut state = self.state.lock();
            let since = *state.fetching_since.get_or_insert_with(Instant::now);
            (state.credentials.clone(), state.rebuilt_at, state.patience, since)
        };
        let answer = match self.is_default {
            true => timeout_at(since + patience, ask(&credentials)).await,
            false => Ok(ask(&credentials).await),
        };

        let mut state = self.state.lock();
        let Ok(answer) = answer else {
            state.patience = (patience * 2).min(MOST_PATIENCE);
            let message = format!("no token came within {} s", patience.as_secs());
            return Err(Failure::local(Cause::Credentials { transient: true }, message));
        };
        if state.rebuilt_at == rebuilt_at {
            state.fetching_since = None;
            state.latest = answer.as_ref().ok().map(|token| (token.clone(), Instant::now()));
        }
        answer
    }
}

async fn ask(credentials: &Credentials) -> Result<Token, Failure> {
    let failure =
        |transient, message: &str| Failure::local(Cause::Credentials { transient }, message);
    match credentials.headers(Extensions::new()).await {
        Ok(CacheableResource::New { data, .. }) => Ok(Arc::new(data)),
        Ok(CacheableResource::NotModified) => Err(failure(false, "no token was returned")),
        Err(error) => Err(failure(error.is_transient(), &causes(&error))),
    }
}

fn default_credentials() -> Result<Credentials, Failure> {
    credentials::Builder::default().with_scopes([SCOPE]).build().map_err(|error| {
        // A parser's own message may quote the file.
        let message = match error.is_loading() {
            true => "the credentials file cannot be read",
            false => "the credentials file is not in a form that Google's library knows",
        };
        Failure::local(Cause::Credentials { transient: false }, message)
    })
}
