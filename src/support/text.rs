//! Between a file's bytes and its text.

use std::path::Path;

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{Error, Result};

/// The encoding that a byte-order mark or an XML declaration states, or else UTF-8.
pub fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    let declared = || {
        let declaration = bytes[..bytes.len().min(200)].trim_ascii_start().strip_prefix(b"<?xml")?;
        let mut parts = declaration.split(|&byte| byte == b'>').next()?.split(|byte| b"\"'".contains(byte));
        parts.find(|part| part.windows(8).any(|word| word == b"encoding"))?;
        // Text that can be read this far is not UTF-16, whatever it says.
        Encoding::for_label(parts.next()?).map(Encoding::output_encoding)
    };
    Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or_else(declared).unwrap_or(UTF_8)
}

/// The text of the file at `path`. A byte-order mark stays in it, so that saving keeps it.
pub fn decode(path: &Path, bytes: Vec<u8>) -> Result<String> {
    let encoding = encoding_of(&bytes);
    // A label file may be huge, and this way it is not copied.
    let bytes = match encoding == UTF_8 {
        true => match String::from_utf8(bytes) {
            Ok(text) => return Ok(text),
            Err(error) => error.into_bytes(),
        },
        false => bytes,
    };
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
    match decoder.decode_to_string_without_replacement(&bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok(text),
        _ => {
            let message = format!("is not {} text; save it as UTF-8", encoding.name());
            Err(Error::line(path, text.split('\n').count(), message))
        }
    }
}

/// The bytes of a text. What an XML file's encoding lacks becomes character references.
pub fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding.encode(text).0.into_owned(),
    }
}

/// Text made safe for an element or an attribute of XML or HTML.
pub fn escape(text: impl AsRef<str>) -> String {
    let text = text.as_ref().replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&apos;")
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
