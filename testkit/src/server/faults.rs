//! Controls that disturb and record single calls.

use super::TestServer;
use crate::{Call, Error, Fault, Rpc};

#[allow(clippy::missing_errors_doc, reason = "`Error` lists the few that there are")]
impl TestServer {
    /// Makes the next call of `rpc` go wrong. Faults for one `rpc` take turns in the order given.
    ///
    /// A fault that has not fired when the server is dropped fails the test.
    pub fn inject(&self, rpc: Rpc, fault: impl Into<Fault>) -> Result<(), Error> {
        let (shared, fault) = (self.shared("inject")?, fault.into());
        if let Some(only_for) = fault.only_for().filter(|only_for| *only_for != rpc) {
            return Err(Error::FaultCannotApply { rpc, only_for });
        }
        shared.script.lock().queued.push((rpc, fault));
        Ok(())
    }

    /// Asks `rule` about each call that has no injected fault waiting. It replaces any earlier rule.
    ///
    /// A rule that gives only faults that cannot affect their calls fails the test.
    pub fn inject_with(
        &self,
        rule: impl FnMut(&Call) -> Option<Fault> + Send + 'static,
    ) -> Result<(), Error> {
        self.shared("inject_with")?.script.lock().set_rule(Some(Box::new(rule)));
        Ok(())
    }

    /// Removes the rule and the waiting faults, and excuses those that never fired.
    pub fn clear_faults(&self) -> Result<(), Error> {
        self.shared("clear_faults")?.script.lock().clear();
        Ok(())
    }

    /// Starts keeping each call for [`take_calls`](Self::take_calls).
    pub fn record_calls(&self) -> Result<(), Error> {
        self.shared("record_calls")?.script.lock().recorded.get_or_insert_default();
        Ok(())
    }

    /// The calls since [`record_calls`](Self::record_calls), which must come first, or since they
    /// were last taken.
    pub fn take_calls(&self) -> Result<Vec<Call>, Error> {
        let mut script = self.shared("take_calls")?.script.lock();
        script.recorded.as_mut().map(std::mem::take).ok_or(Error::NotRecording)
    }

    /// From now on records [`Rpc::PingAndWarm`], and shows it to the rule, like any other call.
    pub fn watch_pings(&self) -> Result<(), Error> {
        self.shared("watch_pings")?.script.lock().watches_pings = true;
        Ok(())
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        let Ok(shared) = self.shared("drop") else { return };
        let unfired = shared.script.lock().clear();
        // A second panic would abort the whole run.
        assert!(
            unfired.is_empty() || std::thread::panicking(),
            "a fault never fired: {}. Check which call the operation sends, and whether the test \
             returned early with an error; `clear_faults` excuses a fault that need not fire",
            unfired.join("; ")
        );
    }
}
