//! ASCII fallbacks for keelup's own symbols, where the terminal or the font has only ASCII.

/// Each is one cell wide, like the symbol that it stands for.
pub(in crate::ui) fn ascii_fallback(symbol: char) -> Option<char> {
    Some(match symbol {
        '╭' | '╮' | '╰' | '╯' => '+',
        '┏' | '┓' | '┗' | '┛' | '┃' | '█' | '■' => '#',
        '─' | '·' | '◐' => '-',
        '━' => '=',
        '│' | '┊' | '◑' => '|',
        '◓' => '\\',
        '◒' => '/',
        '░' | '╌' | '…' => '.',
        '▒' => ':',
        '▸' | '›' | '→' => '>',
        '←' => '<',
        '▾' | '↓' => 'v',
        '↑' => '^',
        '✓' => '+',
        '✗' => 'x',
        '●' | '•' | '◆' => '*',
        '○' => 'o',
        '±' => '%',
        '≈' => '~',
        '\u{fffd}' => '?',
        _ => return None,
    })
}

/// Letters are left as they are, since they are the user's or the cloud's.
pub fn in_ascii(text: &str) -> String {
    let text = text.replace('…', "...").replace('→', "->");
    text.chars().map(|symbol| ascii_fallback(symbol).unwrap_or(symbol)).collect()
}
