//! The faults and the recording that a test has asked for.

use crate::{Call, Fault, Rpc};

type Rule = Box<dyn FnMut(&Call) -> Option<Fault> + Send>;

#[derive(Default)]
pub struct Script {
    pub queued: Vec<(Rpc, Fault)>,
    pub recorded: Option<Vec<Call>>,
    pub watches_pings: bool,
    rule: Option<Rule>,
    rule_has_fired: bool,
    /// Forgiven if the rule fires on another call, since a rule may choose faults at random.
    rule_misfire: Option<String>,
    misfires: Vec<String>,
}

impl Script {
    pub fn fault_for(&mut self, call: &Call) -> Option<Fault> {
        let is_watched = call.rpc != Rpc::PingAndWarm || self.watches_pings;
        if let (true, Some(recorded)) = (is_watched, &mut self.recorded) {
            recorded.push(call.clone());
        }
        if let Some(position) = self.queued.iter().position(|(rpc, _)| *rpc == call.rpc) {
            let (_, fault) = self.queued.remove(position);
            self.misfires.extend(misfire(&fault, call));
            return Some(fault);
        }
        let fault = self.rule.as_mut().filter(|_| is_watched)?(call)?;
        match misfire(&fault, call) {
            Some(misfire) => self.rule_misfire = Some(misfire),
            None => self.rule_has_fired = true,
        }
        Some(fault)
    }

    pub fn set_rule(&mut self, rule: Option<Rule>) {
        self.misfires.extend(self.rule_misfire.take().filter(|_| !self.rule_has_fired));
        (self.rule, self.rule_has_fired) = (rule, false);
    }

    /// Removes every fault, and describes those that had no effect.
    pub fn clear(&mut self) -> Vec<String> {
        self.set_rule(None);
        let waiting = self.queued.drain(..).map(|(rpc, fault)| {
            format!("{fault:?} was injected for {rpc:?}, and no such call came to meet it")
        });
        self.misfires.drain(..).chain(waiting).collect()
    }
}

fn misfire(fault: &Fault, call: &Call) -> Option<String> {
    if let Some(only) = fault.only_for().filter(|only| *only != call.rpc) {
        return Some(format!("{fault:?} met a {:?} call, and applies only to {only:?}", call.rpc));
    }
    let Fault::FailEntries(codes) = fault else { return None };
    let (first_failure, rows) =
        (codes.iter().position(|code| *code != tonic::Code::Ok)?, call.rows());
    (first_failure >= rows).then(|| format!("{fault:?} met a call with only {rows} entries"))
}
