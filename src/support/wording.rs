//! Nouns that agree with their numbers.

/// The noun as it follows that number: "box" or "boxes".
pub fn noun_after(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with(['s', 'x']) => "es",
        _ => "s",
    };
    format!("{noun}{ending}")
}

/// A number in plain digits, and its noun: "1 box", "1200 boxes".
pub fn with_noun(number: usize, noun: &str) -> String {
    format!("{number} {}", noun_after(number, noun))
}
