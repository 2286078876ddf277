//! Numbers with thousands separators, as spreadsheets write them.

use super::number;

/// Separators that are never decimal marks.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// The comma or point that separates thousands in a file, if one does.
#[derive(Clone, Copy)]
pub struct Grouping(pub Option<char>);

impl Grouping {
    pub fn number(self, field: &str) -> Result<f64, String> {
        let field = field.trim();
        // Of a comma and a point, the first can only be a separator.
        let first_of_two =
            field.chars().find(|c| [',', '.'].contains(c)).filter(|_| field.contains(',') && field.contains('.'));
        match SPACERS.into_iter().chain(self.0).chain(first_of_two).find(|&mark| is_grouped(field, mark)) {
            Some(mark) => number(&field.replacen(mark, "", 1)),
            None => number(field),
        }
    }

    /// Whether the mark stands where it would in a number of thousands.
    pub fn could_group(self, field: &str) -> bool {
        self.0.is_some_and(|mark| is_grouped(field, mark))
    }

    /// Whether the field has the mark as its decimal mark.
    pub fn rules_out(self, field: &str) -> bool {
        self.0.is_some_and(|mark| field.contains(mark) && !is_grouped(field, mark)) && Self(None).number(field).is_ok()
    }
}

/// No image is 100,000 pixels wide, so there are one or two digits before the mark.
fn is_grouped(field: &str, mark: char) -> bool {
    let Some((thousands, rest)) = field.trim_start_matches('-').split_once(mark) else { return false };
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let (units, decimals) = rest.split_at(digits(rest));
    (1..=2).contains(&thousands.len())
        && digits(thousands) == thousands.len()
        && !thousands.starts_with('0')
        && units.len() == 3
        && (decimals.is_empty() || decimals.starts_with([',', '.']) && !decimals.starts_with(mark))
}
