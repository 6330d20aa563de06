package redact

import (
	"slices"
	"strings"
)

// queryCredentials are secret only as parameters of a URL or a form.
var queryCredentials = words("key sig signature x-amz-signature x-goog-signature auth assertion")

// spacedKeys, before "key", make a secret's name of two words.
var spacedKeys = []string{"api ", "secret ", "access ", "private ", "license ", "encryption "}

// named handles a trigger inside a name: it finds the value that the name introduces, if any.
func (f *finder) named(at int) {
	if at < f.namedTo {
		return
	}
	text := f.text
	name := span{skipBack(text, at, isName), skip(text, at, isName)}
	f.namedTo = name.end
	if strings.HasSuffix(text[:name.start], "#") && strings.HasPrefix(text[name.start:], "01") {
		name.start = min(name.start+3, at) // The digits of #012.
	} else if byteAt(text, name.start-1) == '\\' && oneOf(text[name.start], "nt") && name.start < at {
		name.start++
	}
	if !oneOf(byteAt(text, name.end), "=: \t\"'\\>]<(&%[,\r\n") {
		return
	}
	if byteAt(text, name.end) == ' ' && f.isFollowedByProse(name) {
		return
	}
	value, separator := f.separator(name.end)
	switch k := f.kindAt(name); {
	case k == plain:
	case opensElement(text, name.start):
		f.element(name, k)
	case separator != 0:
		f.assigned(name, k, separator, value)
	case !f.pair(name, k):
		f.spaced(name, k)
	}
}

func (f *finder) kindAt(name span) kind {
	word, before := f.text[name.start:name.end], f.text[:name.start]
	inQuery := oneOf(byteAt(f.text, name.start-1), "?&") || strings.HasSuffix(before, "&amp;")
	switch {
	case inQuery && queryCredentials.has(word), strings.EqualFold(word, "client_assertion"), strings.EqualFold(word, "samlresponse"):
		return credential
	case inQuery && strings.EqualFold(word, "code"): // OAuth's, unless it is a status.
		return qualified
	case word == "password" && strings.HasSuffix(before, "using ") && (strings.HasPrefix(f.text[name.end:], ": YES") || strings.HasPrefix(f.text[name.end:], ": NO")):
		return passwordSwitch // MySQL's way to say whether there was one.
	case hasSuffixFold(before, "unexpected ") && word == "token": // A parser's.
		return doubtful
	case strings.EqualFold(word, "key") && slices.ContainsFunc(spacedKeys, func(start string) bool { return hasSuffixFold(before, start) }):
		return doubtful
	case hasSuffixFold(word, "auth"):
		return doubtful
	case word == "PWD" && strings.HasPrefix(f.text[name.end:], "=/") && !strings.HasSuffix(before, ";"):
		return plain // The working directory, as sudo logs it.
	}
	return classify(word)
}

// separator reads past the end of a name to its value. It returns '=', ':' or, without a value, 0.
func (f *finder) separator(at int) (value int, separator byte) {
	text := f.text
	if byteAt(text, at) == '[' { // An index, as in password[0]=.
		if end := skip(text, at+1, isDigit); byteAt(text, end) == ']' && byteAt(text, end+1) == '=' {
			at = end + 1
		}
	}
	closed := at + len(quoteAt(text, at))
	if byteAt(text, closed) == ']' && !strings.HasPrefix(text[closed:], "]:") {
		closed++
	}
	if hasPrefixFold(text[closed:], " with value ") { // Liberty's trace of HTTP headers.
		return closed + len(" with value "), '='
	}
	next := skip(text, closed, isSpace)
	if strings.HasPrefix(text[next:], `\=`) {
		next++
	}
	switch rest := text[next:]; {
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "->"), strings.HasPrefix(rest, "== "):
		value, separator = next+2, '='
	case hasPrefixFold(rest, "%3d"):
		value, separator = next+3, '='
	case strings.HasPrefix(rest, "="):
		value, separator = next+1, '='
	case strings.HasPrefix(rest, ":") && closed > at:
		value, separator = next+1, '=' // A quoted name is never prose.
	case strings.HasPrefix(rest, ":"):
		value, separator = next+1, ':'
	default:
		return 0, 0
	}
	if quoted := skip(text, value, isSpace); quoteAt(text, quoted) != "" && (f.xml || quoted == skip(text, value, isBlank) || next > closed || closed > at) {
		return quoted, separator
	}
	// In "password= user=x" the password is empty.
	spaced := skip(text, value, isBlank)
	if separator == '=' && next == closed && spaced > value && (startsAssignment(text[spaced:]) || byteAt(text, spaced) == '-') {
		return value, separator
	}
	return spaced, separator
}

func (f *finder) assigned(name span, k kind, separator byte, at int) {
	text := f.text
	switch k {
	case authorization:
		f.authorization(at)
		return
	case cookies:
		f.cookies(at)
		return
	}
	if f.closesOuterQuote(name, at) {
		return
	}
	value, quoted := f.quoted(at)
	if !quoted {
		value = f.unquotedValue(name, k, separator, at)
	}
	if k.hides(text[value.start:value.end]) {
		f.take(value)
	}
}

// unquotedValue finds how far a value goes. It is empty if what follows the name is not its value.
func (f *finder) unquotedValue(name span, k kind, separator byte, at int) span {
	text := f.text
	value := f.listed(at, separatorsAfter(text[:name.start]))
	if strings.HasSuffix(text[:name.start], "${") { // A default, as in ${db.password:x}.
		value.end = at + strings.IndexByte(text[at:value.end]+"}", '}')
	}
	switch word := text[value.start:value.end]; {
	case separator == ':' && f.startsSentence(name, k, value), strings.EqualFold(text[name.start:name.end], "pass") && len(word) < 3:
		return span{}
	case separator == ':' && yamlBlockStarts.has(word):
		value.end = f.indentedLines(name, value.end)
	case k.hides(word) && k != doubtful && word != "" && !onlyReferences(word):
		value.end = f.dumpedFields(name, f.withBlanks(name, value))
	}
	return value
}

// separatorsAfter returns what can end a setting, going by what ended the one before.
func separatorsAfter(before string) string {
	switch {
	case strings.HasSuffix(before, "&amp;"), strings.HasSuffix(before, "&"), strings.HasSuffix(before, "?"):
		return "&"
	case strings.HasSuffix(before, ";"):
		return ";"
	}
	return ";,&"
}

// closesOuterQuote recognises an empty value at the end of a quoted list, as in url="...;password=" user="x".
func (f *finder) closesOuterQuote(name span, at int) bool {
	return isQuote(byteAt(f.text, at)) && oneOf(byteAt(f.text, name.start-1), ";&?") &&
		(isSpace(byteAt(f.text, at+1)) || strings.HasPrefix(f.text[at+1:], "/>"))
}
