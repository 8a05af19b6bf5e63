//! Printing a table as text, CSV or JSON.

use std::io::Write;

use pqsim_core::table::{Cell, Table};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

/// The `--format` flag of every command that prints a table.
#[derive(Debug, clap::Args)]
pub struct FormatArg {
    /// How to print the table
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
}

impl FormatArg {
    pub fn print(&self, table: &Table) -> anyhow::Result<()> {
        let text = match self.format {
            Format::Table => aligned(table),
            Format::Csv => table.to_csv(),
            Format::Json => serde_json::to_string_pretty(table)? + "\n",
        };
        print_text(&text)
    }
}

/// Prints to standard output. A reader that stops early, such as `head`, is no error.
pub fn print_text(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn aligned(table: &Table) -> String {
    let mut out = comfy_table::Table::new();
    out.load_preset(comfy_table::presets::NOTHING);
    out.set_header(table.columns());
    for row in table.rows() {
        out.add_row(row.iter().map(|cell| match cell {
            Cell::Empty => "-".to_owned(),
            cell => cell.to_string().replace(char::is_control, " "),
        }));
    }
    for (index, column) in out.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if table.rows().iter().all(|row| !matches!(row[index], Cell::Text(_))) {
            column.set_cell_alignment(comfy_table::CellAlignment::Right);
        }
    }
    out.trim_fmt() + "\n"
}
