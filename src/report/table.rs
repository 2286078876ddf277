//! Rows of cells, as CSV or aligned text.

/// Rows of cells. The first row is the heading, and the first column names each row.
pub(super) struct Table(pub Vec<Vec<String>>);

impl Table {
    pub fn headed(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self([heading.iter().map(|cell| (*cell).to_owned()).collect()].into_iter().chain(rows).collect())
    }

    /// Adds a column, with a cell for each of the `keys` that the rows were made from.
    pub fn add<K: Copy>(&mut self, heading: &str, keys: &[K], cell: impl Fn(K) -> String) {
        let cells = [heading.to_owned()].into_iter().chain(keys.iter().copied().map(cell));
        for (row, cell) in self.0.iter_mut().zip(cells) {
            row.push(cell);
        }
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in &self.0 {
            // A spreadsheet would run a name that starts like a formula.
            let inert = |cell: &String| {
                let is_formula =
                    cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && !cell.parse().is_ok_and(f64::is_finite);
                if is_formula { format!("'{cell}") } else { cell.clone() }
            };
            writer.write_record(row.iter().map(inert)).expect("rows are equally long, and memory cannot fail");
        }
        writer.into_inner().expect("memory cannot fail")
    }

    pub fn to_text(&self) -> String {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.0[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                if column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            });
            cells.collect::<Vec<_>>().join("  ")
        };
        self.0.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
