package logfile

import (
	"bytes"
	"unicode/utf8"

	"github.com/triage-mcp/triage-mcp/server/redact"
)

// WhyNotALog says why a file that starts so cannot be read as a log, or returns "".
// Nothing is converted: the host's grep would pass over such a file without a word.
func WhyNotALog(head []byte) string {
	start := string(head[:min(len(head), 8)])
	switch encoding := ForeignEncoding(head); {
	case redact.KeyFile("", head):
		return PrivateReason
	case hasAnyPrefix(start, "\x1f\x8b", "\x1f\x9d", "PK\x03\x04", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "BZh91AY", "\x04\x22\x4d\x18"):
		return "it is compressed; only gzip files that end in .gz can be read"
	case encoding != "":
		return "it seems to be in " + encoding + "; have it written in UTF-8"
	}
	return ""
}

// ForeignEncoding names the encoding of a text in which even ASCII is spelt otherwise, or returns "".
func ForeignEncoding(text []byte) string {
	const ebcdicBlank = 0x40
	text = text[:min(len(text), 1024)]
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")), alternatesWithNULs(text[:min(len(text), 64)]):
		return "UTF-16 or UTF-32"
	case bytes.IndexByte(text, ' ') < 0 && bytes.Count(text, []byte{ebcdicBlank}) > 1 && !IsUTF8(text):
		return "EBCDIC"
	}
	return ""
}

// alternatesWithNULs is not true of one long run of them, which copytruncate or a crash leaves.
func alternatesWithNULs(text []byte) bool {
	if bytes.IndexByte(text, 0) < 0 {
		return false
	}
	runs := 0
	for i := 1; i < len(text); i++ {
		if text[i] == 0 && text[i-1] != 0 {
			runs++
		}
	}
	return runs > max(2, len(text)/8)
}

// IsUTF8 judges a sample, whose last character may be cut.
func IsUTF8(sample []byte) bool {
	for cut := range min(utf8.UTFMax, len(sample)) {
		if end := len(sample) - cut - 1; !utf8.FullRune(sample[end:]) {
			return utf8.Valid(sample[:end])
		}
	}
	return utf8.Valid(sample)
}
