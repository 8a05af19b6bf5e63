//! `pqsim check`.

use pqsim_base::row;
use pqsim_base::table::Table;
use pqsim_sim::spec::Spec;

use crate::failure::Failure;
use crate::program;
use crate::selection::Selection;
use crate::table::FormatArg;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn execute(self) -> Result<(), Failure> {
        let plan = self.selection.plan()?;
        plan.print_warnings();
        let columns = ["case", "repetition", "seed", "nodes", "duration", "protocol", "kem", "signature"];
        let has_program =
            plan.variants.iter().any(|variant| variant.resolved.spec.settings.program.is_some());
        let swept = plan.swept_keys.iter().map(String::as_str);
        let mut table = Table::new(columns.into_iter().chain(swept).chain(has_program.then_some("command")));
        for run in plan.runs() {
            let resolved = &run.variant.resolved;
            let Spec { settings: scenario, protocol, .. } = &resolved.spec;
            let security = &scenario.security;
            let shown =
                |key: &str, is_used: bool, text: String| (is_used && resolved.sets(key)).then_some(text);
            let mut row = row![
                &run.variant.case,
                run.repetition,
                run.seed,
                scenario.network.nodes,
                shown("duration", true, scenario.duration.to_string()),
                shown("security.protocol", true, protocol.name.to_owned()),
                shown("security.kem", protocol.uses_kem, security.kem.0.to_string()),
                shown("security.signature", protocol.signs(scenario), security.signature.0.to_string()),
            ];
            row.extend(run.variant.point.iter().cloned());
            let command = program::shown(resolved, run.seed).map_err(Failure::BadInput)?;
            row.extend(has_program.then(|| command.into()));
            table.push(row);
        }
        self.format.print(&table)?;
        let runs = table.rows().len();
        eprintln!("{} is valid: {runs} run{}", plan.name, if runs == 1 { "" } else { "s" });
        Ok(())
    }
}
